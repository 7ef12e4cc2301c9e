PYTHON ?= python3
BIN := .venv/bin
LOWEST := build/lowest
CHECKED := build/checked/package
CHECKED_TESTS ?= -n auto --dist loadfile tests/kernels tests/stages/test_solver*.py
COMPILED := $(shell find kernels stages -name '*.pyx' -o -name '*.pxd' -o -name '*.h')

.PHONY: demo test test-checked test-lowest lint clean

demo: .venv/installed
	$(BIN)/dyetrace run configs/demo.toml
	@echo "Open dyetrace-out/demo/report.html to see each finding beside its source."

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadfile

# The tests of compiled code, on a copy of the package in which every index is checked.
test-checked: .venv/installed-dev
	DYETRACE_CHECKED=1 $(BIN)/python setup.py --quiet build --build-lib $(CHECKED)
	PYTHONPATH=$(abspath $(CHECKED)) $(BIN)/pytest -W error::pytest.PytestUnraisableExceptionWarning $(CHECKED_TESTS)

# The same tests, with each dependency at the lower bound that pyproject.toml gives it.
test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/pytest -n auto --dist loadfile

# mypy and import-linter find a package by its folders, so they are shown the three under their installed names.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH=$(BIN):$$PATH cython-lint $(filter-out %.h,$(COMPILED))
	mkdir -p build/typing/dyetrace
	ln -sf $(abspath kernels stages pipeline) build/typing/dyetrace/
	PYTHONPATH=build/typing $(BIN)/lint-imports --no-cache
	cd build/typing && ../../$(BIN)/mypy --config-file ../../pyproject.toml dyetrace/kernels dyetrace/stages dyetrace/pipeline

clean:
	rm -rf .venv build dist *.egg-info .dyetrace dyetrace-out

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed

# The tools of `dev` have no bounds, so only the product's own dependencies are pinned.
$(LOWEST)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --no-deps --extra s3 \
		pyproject.toml --output-file $(LOWEST)/pins.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/pins.txt --editable '.[dev]'
	touch $@
