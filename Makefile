PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint report-packages test-packages

demo: .venv/installed-train
	$(BIN)/evalreport run example_configs/binary/spec.yaml --out reports/demo

test: test-packages .venv/installed-dev
	$(BIN)/python -m pytest $(PYTEST_ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

report-packages test-packages:
	@sh scripts/system-packages.sh $(@:-packages=)

# One marker for each extra, so that pip runs again only when the dependencies change.
.venv/installed-%: pyproject.toml | report-packages
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@
