PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint clean

demo: .venv/installed
	$(BIN)/dyetrace run configs/demo.toml
	@echo "Open dyetrace-out/demo/report.html to see each finding beside its source."

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadfile

# mypy finds a package by its folders, so it is shown the three under their installed names.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/typing/dyetrace
	ln -sf $(abspath kernels stages pipeline) build/typing/dyetrace/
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
