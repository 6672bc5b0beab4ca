# Every target sets up what it needs, inside this folder.
PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
PYTEST = PATH="$(BIN):$$PATH" $(BIN)/pytest --dist loadgroup
# The tests start Python hundreds of times, and may run where it is told to write no bytecode itself.
COMPILE := -m compileall -q shared_verify hermes_plugin openclaw_adapter/delegate_verify_openclaw
QUICK_WORKERS ?= 2
QUICK := -n $(QUICK_WORKERS) -q -m "not hermes and not openclaw and not slow"

.PHONY: demo test quick quick-3.14 lint format schemas bench

demo: .venv-demo/.ready
	@.venv-demo/bin/delegate-verify demo

# Two workers have a gateway each, and often wait for it. The third keeps two cores busy.
test: $(VENV)/.ready node-tools
	$(PYTEST) -n 3

quick: $(VENV)/.ready
	$(PYTEST) $(QUICK)

# Current Hermes runs on Python 3.14. The release that the host tests drive does not.
# The tables of rules and of install steps are the slowest of these tests, and run on one Python only.
ONE_PYTHON := commands/test_against_bash.py drafts/test_whose_words.py openclaw/test_install.py \
  $(patsubst %,leads/test_%.py,errands floor properties scenarios) \
  $(patsubst %,core/test_%.py,answers branches checks constraints discards ownership plain_folders repeats)
quick-3.14: BIN := $(CURDIR)/.venv-3.14/bin
quick-3.14: .venv-3.14/.ready
	$(PYTEST) $(QUICK) $(addprefix --ignore tests/,$(ONE_PYTHON))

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
	PATH="$(BIN):$$PATH" $(BIN)/python -m benchmarks $(ONLY)

$(VENV)/.ready: pyproject.toml requirements/dev.txt requirements/test.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[otel]" --requirement requirements/dev.txt
	$(BIN)/python $(COMPILE)
	@touch $@

.venv-demo/.ready: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	@touch $@

.venv-3.14/.ready: pyproject.toml requirements/test.txt
	rm -rf .venv-3.14
	python3.14 -m venv .venv-3.14 2>/dev/null \
	  || uv venv --quiet --seed --python 3.14 .venv-3.14 \
	  || micromamba create --quiet --yes --prefix "$(CURDIR)/.venv-3.14" --channel conda-forge python=3.14 pip \
	  || { echo "Install Python 3.14, uv or micromamba first." >&2; exit 1; }
	.venv-3.14/bin/python -m pip install --quiet --editable ".[otel]" --requirement requirements/test.txt
	.venv-3.14/bin/python $(COMPILE)
	@touch $@

include openclaw.mk
