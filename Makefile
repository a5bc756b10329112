.PHONY: setup demo test opengl lint docs bench

WITHOUT_ROS = grep -q none .venv/ros

setup:
	@scripts/setup

demo: setup
	@if $(WITHOUT_ROS); then scripts/run scripts/demo_without_ros; else scripts/run selfsense demo; fi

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
	scripts/run pytest

docs:
	scripts/run python scripts/node_reference.py >docs/nodes.md.new
	mv docs/nodes.md.new docs/nodes.md

# Every script runs, even after one has missed its target.
bench: setup
	@status=0; for script in bench/[!_]*.py; do \
		echo "== $$script"; \
		if $(WITHOUT_ROS) && grep -q support.live $$script; then echo "Left out: needs ROS 2."; \
		else scripts/run python $$script || status=1; fi; \
	done; exit $$status
