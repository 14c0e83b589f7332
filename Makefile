PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
READY := .venv/installed-dev

.PHONY: demo test lint test-wheel test-lowest

demo: $(INSTALLED)
	$(BIN)/gp-strategies demo

test: $(READY)
	$(BIN)/pytest -q -n auto

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The wheel is built from the sdist, and runs the demo in an environment with nothing else.
test-wheel: $(READY)
	rm -rf build dist
	$(BIN)/python -m build --quiet
	$(PYTHON) -m venv build/wheel
	build/wheel/bin/python -m pip install --quiet dist/*.whl
	cd build && wheel/bin/gp-strategies demo && test -f wheel/lib/*/site-packages/gp_strategies/py.typed

# Every dependency at the lower bound that pyproject.toml states.
test-lowest:
	$(PYTHON) -m venv --clear build/lowest
	sed -n 's/^    "\(.*\)>=\([^,]*\).*",$$/\1==\2/p' pyproject.toml > build/lowest/bounds.txt
	build/lowest/bin/python -m pip install --quiet --constraint build/lowest/bounds.txt --editable ".[dev]"
	build/lowest/bin/pytest -q -n auto

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(READY): $(INSTALLED)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
