# Each target makes the virtual environment and installs what it needs. Pass flags in ARGS.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: benchmark play test

benchmark: $(VENV)/.installed
	$(BIN)/bj benchmark $(ARGS)

play: $(VENV)/.installed
	$(BIN)/bj play $(ARGS)

test: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[dev]"
	touch $@ $(VENV)/.installed
