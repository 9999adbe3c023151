PYTHON ?= python3
LONG ?= long
VENV := .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
INSTALL := $(VENV)/bin/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: repro test test-long lint bench lock

# Run the pipeline.
repro: $(VENV)/.base
	@$(VENV)/bin/python -c "from lowdim.project.git import ensure_identity; ensure_identity('.')"
	$(VENV)/bin/dvc repro

test: $(VENV)/.dev
	$(VENV)/bin/pytest -n auto --maxprocesses 4 --dist worksteal -m "not long"

# Full data sets, faults, clusters, remotes and the wheel.
test-long: $(VENV)/.dev
	$(VENV)/bin/pytest -n auto --maxprocesses 4 --dist worksteal -m "$(LONG)"

lint: $(VENV)/.dev
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# All cases take about an hour and a half on two cores; CASES="svc pca" picks by name.
bench: $(VENV)/.bench
	$(VENV)/bin/python -m benchmarks $(CASES)

# Pin the versions that are installed now.
lock: $(VENV)/.bench
	$(VENV)/bin/python -m pip freeze --exclude-editable > constraints.txt

$(VENV)/bin/python:
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'lowdim needs Python 3.11 or later. Try: make PYTHON=python3.11')"
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(VENV)/bin/python
	@echo "Installing lowdim into $(VENV). This takes a minute or two, once."
	$(INSTALL) .
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(VENV)/bin/python
	@echo "Installing the test tools and torch into $(VENV): several GB, once."
	$(INSTALL) ".[torch,embed,search,dask,dev]"
	@touch $@ $(VENV)/.base

$(VENV)/.bench: $(VENV)/.dev
	$(INSTALL) ".[bench]"
	@touch $@
