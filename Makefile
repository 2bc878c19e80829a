PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The tests start the grader hundreds of times, and each start would compile it anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-torch lint audit benchmark

demo: $(VENV)/.base
	$(BIN)/grader grade reference/kernels
	$(BIN)/grader grade examples/partly_right --trust

test: $(VENV)/.dev
	$(BIN)/pytest -n auto

test-slow: $(VENV)/.dev
	$(BIN)/pytest -n auto -m slow

test-torch: $(VENV)/.torch
	$(BIN)/pytest -n auto -m slow -k 'torch or mlp'

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

audit: $(VENV)/.dev
	$(BIN)/grader audit kernels
	$(BIN)/grader audit regression_svm

benchmark: $(VENV)/.dev
	$(BIN)/python benchmarks/against_peer.py
	$(BIN)/python benchmarks/example_course.py
	$(BIN)/python benchmarks/large_values.py
	$(BIN)/python benchmarks/notebook.py
	$(BIN)/python benchmarks/case_study.py

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.base
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

$(VENV)/.torch: $(VENV)/.dev
	$(BIN)/pip install --quiet torch==2.13.0
	touch $@
