# Each target does its own set-up. PYTHON must be 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
SOURCE := app analyzers collectors model parsers reports templates

# Twice the CPUs, since live tests mostly sleep. A file stays on one worker, with its fixtures.
WORKERS ?= $(shell $(PYTHON) -c 'import os; print(min(2 * os.cpu_count(), 8))')
PARALLEL := -n $(WORKERS) --dist loadfile --no-loadscope-reorder
QUICK := tests/advice tests/diagnosis tests/profile --ignore tests/diagnosis/test_known_cases.py

# The tests start narrows hundreds of times, and would compile it at each.
unexport PYTHONDONTWRITEBYTECODE
# NumPy's spare threads spin at each of those starts.
test quick: export OPENBLAS_NUM_THREADS = 1

.PHONY: demo test quick lint samples benchmarks hardware-check install FORCE

demo: install
	@sh scripts/system-packages.sh run
	$(BIN)/narrows demo -o narrows-demo

test: .venv/dev install
	@sh scripts/system-packages.sh test
	$(BIN)/python -m pytest $(PARALLEL) $(ARGS)

quick: .venv/dev install
	$(BIN)/python -m pytest $(PARALLEL) -m 'not live' $(QUICK) $(ARGS)

lint: .venv/dev install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p narrows
	$(BIN)/lint-imports

samples: install
	@sh scripts/system-packages.sh test
	$(BIN)/python samples/build_reports.py

benchmarks: install
	@sh scripts/system-packages.sh test
	$(BIN)/python benchmarks/run_all.py

hardware-check: install
	@sh scripts/system-packages.sh test
	$(BIN)/python -m lab.hardware $(ARGS)

install: .venv/installed

$(BIN)/pip:
	@sh scripts/system-packages.sh python $(PYTHON)
	$(PYTHON) -m venv .venv

# A strict editable install links each file, so it is repeated when files come or go.
.venv/files: FORCE | $(BIN)/pip
	@find $(SOURCE) -type f ! -name '*.pyc' | sort > $@.new
	@cmp -s $@.new $@ || mv $@.new $@

.venv/installed: .venv/files pyproject.toml constraints.txt
	$(BIN)/pip install -q -c constraints.txt -e . --config-settings editable_mode=strict
	@touch $@

.venv/dev: pyproject.toml constraints.txt | .venv/installed
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]' --config-settings editable_mode=strict
	@touch $@
