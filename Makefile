.PHONY: setup demo test lint bench

setup:
	@scripts/setup

demo:
	@scripts/run selfsense demo

lint:
	scripts/run ruff check
	scripts/run ruff format --check
	scripts/run mypy
	scripts/run lint-imports

test: lint
	scripts/run pytest

# Every script runs, even after one has missed its target.
bench:
	@status=0; for script in bench/[!_]*.py; do \
		echo "== $$script"; scripts/run python $$script || status=1; \
	done; exit $$status
