PYTHON ?= python3
BIN := .venv/bin
BIOME_VERSION := 2.6.13
BIOME_DIRECTORY := .venv/biome-$(BIOME_VERSION)
BIOME := $(BIOME_DIRECTORY)/node_modules/.bin/biome

.PHONY: demo test test-unit lint format docs

demo: .venv/.product
	$(BIN)/probgen build examples/midterm.toml

test: .venv/.tools
	$(BIN)/python -m compileall -q probgen
	$(BIN)/pytest -n auto --dist worksteal

test-unit: .venv/.tools
	$(BIN)/pytest -n auto --dist worksteal tests/unit

lint: .venv/.tools $(BIOME)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIOME) check --error-on-warnings

format: .venv/.tools $(BIOME)
	$(BIN)/ruff format .
	$(BIOME) check --write --linter-enabled=false

docs: .venv/.tools
	$(BIN)/python docs/generate.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(BIOME): | $(BIN)/python
	npm install --prefix $(BIOME_DIRECTORY) --no-save --no-package-lock --ignore-scripts \
		--no-audit --no-fund @biomejs/biome@$(BIOME_VERSION)

.venv/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.tools: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
