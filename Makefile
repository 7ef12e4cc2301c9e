PYTHON ?= python3
BIN := .venv/bin
LOWEST := build/lowest
CHECKED := build/checked/package
CHECKED_TESTS ?= -n auto --dist loadfile tests/kernels tests/stages/test_*.py tests/stages/ingest/test_reached.py \
	$(addprefix tests/stages/extract/test_,points_to.py efforts.py c_marked.py)
COMPILED := $(shell find kernels stages -name '*.pyx' -o -name '*.px[di]' -o -name '*.h')

.PHONY: demo build test test-checked test-lowest lint clean compiler

demo: .venv/installed
	$(BIN)/dyetrace run configs/demo.toml
	@echo "Open dyetrace-out/demo/report.html to see each finding beside its source."

# Compiles what has changed. The tests do that by themselves.
build: .venv/installed-dev
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch .venv/installed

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
	find kernels stages -name '*.so' -delete

compiler:
	@echo '#include <Python.h>' | $(CXX) -E -x c++ - >/dev/null 2>&1 \
		-I"$$($(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')" \
		|| { echo "dyetrace needs a C++ compiler and Python's headers: on Debian, apt install g++ python3-dev" >&2; exit 1; }

$(BIN)/pip: | compiler
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py $(COMPILED) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed

# The tools of `dev` have no bounds, so only the product's own dependencies are pinned.
$(LOWEST)/installed: pyproject.toml | compiler
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --no-deps --extra s3 \
		pyproject.toml --output-file $(LOWEST)/pins.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/pins.txt --editable '.[dev]'
	touch $@
