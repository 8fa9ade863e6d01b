# Each target makes the virtual environment and installs what it needs. Pass flags in ARGS, and
# pip's in PIP_ARGS.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: benchmark play web docs lint quick test test-libraries test-web

benchmark: $(VENV)/.installed
	$(BIN)/bj benchmark $(ARGS)

play: $(VENV)/.installed
	$(BIN)/bj play $(ARGS)

web: $(VENV)/.installed-web
	$(BIN)/bj web $(ARGS)

docs: $(VENV)/.installed-docs
	$(BIN)/mkdocs build --strict
	@echo "It is in site/. To read and search it: $(BIN)/mkdocs serve"

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests start many Pythons, which would each compile our source again.
quick test test-libraries test-web: export PYTHONDONTWRITEBYTECODE =

quick: lint
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow and not libraries and not browser" $(ARGS)

test: lint
	$(BIN)/pytest -n 2 --dist worksteal -m "not libraries and not browser" $(ARGS)

test-libraries: $(VENV)/.installed-dev-libraries
	$(BIN)/pytest -n 2 --dist worksteal -m libraries $(ARGS)

test-web: $(VENV)/.installed-dev-web node_modules
	scripts/install_chromium.sh $(BIN)
	npx eslint .
	npx prettier --check agents/bj_agents/web/static
	$(BIN)/pytest -n 2 --dist worksteal -m browser tests/browser $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "bj-env needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV) || { rm -rf $(BIN)/python; exit 1; }

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet $(PIP_ARGS) -e .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	@echo "Installing the test tools. On Linux, torch from PyPI is several GB: see the README."
	$(BIN)/python -m pip install --quiet $(PIP_ARGS) -e ".[dev]"
	touch $@ $(VENV)/.installed

$(VENV)/.installed-dev-libraries: $(VENV)/.installed-dev
	$(BIN)/python -m pip install --quiet $(PIP_ARGS) -e ".[dev-libraries]"
	touch $@

$(VENV)/.installed-web: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet $(PIP_ARGS) -e ".[web]"
	touch $@ $(VENV)/.installed

$(VENV)/.installed-docs: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet $(PIP_ARGS) -e ".[docs]"
	touch $@ $(VENV)/.installed

$(VENV)/.installed-dev-web: $(VENV)/.installed-dev
	$(BIN)/python -m pip install --quiet $(PIP_ARGS) -e ".[dev-web]"
	touch $@

node_modules: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@
