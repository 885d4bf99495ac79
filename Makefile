PYTHON ?= python3
VENV := .venv
READY := $(VENV)/.ready
PYTEST := OMP_NUM_THREADS=1 $(VENV)/bin/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder
INSTALL := $(VENV)/bin/python -m pip install --constraint constraints.txt

# uv is several times as fast, but does not read pip's settings, such as a mirror's address.
ifeq ($(INSTALLER),uv)
INSTALL := $(INSTALL) uv && $(VENV)/bin/uv pip install --python $(VENV) \
	--constraint constraints.txt $(addprefix --find-links=,$(PIP_FIND_LINKS))
endif

.PHONY: study test test-slow test-gpu wheels lint setup

# More settings go in ARGS: make study ARGS="seed=1,2"
study: $(READY)
	$(VENV)/bin/python -m nmt_lab -m design=frac16 $(ARGS)

test: $(READY)
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: $(READY)
	$(PYTEST) -m slow $(ARGS)

lint: $(READY)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable ".[dev]"
	touch $@

# It installs nothing, so it takes the Python at hand where `make setup` has not run.
test-gpu:
	$(firstword $(wildcard $(VENV)/bin/python) $(PYTHON)) -m benchmarks.acceptance $(ARGS)

wheels: $(READY)
	$(VENV)/bin/python -m benchmarks.acceptance.wheels $(ARGS)
