.PHONY: setup demo test opengl lint docs bench

setup:
	@scripts/setup

demo: setup
	@if grep -q none .venv/ros; then scripts/run scripts/demo_without_ros; else scripts/run selfsense demo; fi

# Without OpenGL this fails with one line of advice, where the tests would fail by the hundred.
opengl:
	@scratch=$$(mktemp -d) && trap 'rm -r "$$scratch"' EXIT && \
		scripts/run selfsense simulate nao --seconds 1 -o "$$scratch/bag" >/dev/null

lint:
	scripts/run ruff check
	scripts/run ruff format --check
	scripts/run mypy
	scripts/run lint-imports --no-logo

test: opengl lint
	scripts/run pytest -n 2 --dist loadgroup

docs:
	scripts/run python scripts/node_reference.py >docs/nodes.md.new
	mv docs/nodes.md.new docs/nodes.md

bench:
	scripts/run python bench/run.py
