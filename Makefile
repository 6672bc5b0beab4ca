# Every target sets up what it needs, inside this folder.
PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
PYTEST = PATH="$(BIN):$$PATH" $(BIN)/pytest -n 2 --dist loadgroup

.PHONY: demo test quick lint format schemas bench

demo: .venv-demo/.ready
	@.venv-demo/bin/delegate-verify demo

test: $(VENV)/.ready node-tools
	$(PYTEST)

quick: $(VENV)/.ready
	$(PYTEST) -q -m "not hermes and not openclaw and not slow"

lint: $(VENV)/.ready lint-js
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(VENV)/.ready
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .

schemas: $(VENV)/.ready
	$(BIN)/python -m delegate_verify.schemas .

bench: $(VENV)/.ready
	$(BIN)/pip install --quiet --group bench
	PATH="$(BIN):$$PATH" $(BIN)/python -m benchmarks $(ONLY)

$(VENV)/.ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet "pip>=25.1"
	$(BIN)/pip install --quiet --editable ".[otel]" --group dev
	@touch $@

.venv-demo/.ready: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	@touch $@

include openclaw.mk
