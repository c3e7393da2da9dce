PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Compiling every module of every library would take most of the time, and few are ever imported.
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --prefer-binary
# Those few are then compiled once, and not again in each of the many processes that tests start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint docs bench reports

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

# Other libraries' games are tested where those libraries install from wheels.
$(VENV)/.installed-dev: $(VENV)/.installed
	$(INSTALL) --editable ".[dev]"
	for library in nashpy quantecon open_spiel pygambit; do \
		$(INSTALL) --only-binary :all: $$library \
			|| echo "no wheel of $$library here: its tests will skip"; \
	done
	touch $@

demo: $(VENV)/.installed
	mkdir -p build
	$(BIN)/chaos-classify forecast data
	$(BIN)/chaos-classify certify data --confirm 5
	$(BIN)/chaos-classify simulate data/rock-paper-scissors.json --plot build/demo.png

# Work stealing starts the two workers far apart, so they do not compile the same kernels at once.
test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest -q -n 2 --dist worksteal

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict classify

docs: $(VENV)/.installed-dev
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning docs build/manual

bench: $(VENV)/.installed
	$(BIN)/python benchmarks/speed.py

reports: $(VENV)/.installed
	$(BIN)/python reports/regenerate.py
