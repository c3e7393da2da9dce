PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
COMMAND := $(BIN)/chaos-classify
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
	$(COMMAND) certify data/rock-paper-scissors.json
	$(COMMAND) certify data/lp-example.json --delta 0.3
	$(COMMAND) generate gaussian --shape 4x4 --count 10000 -o build/random.npz
	$(COMMAND) generate potential --shape 4x4 --count 1000 -o build/potential.npz
	$(COMMAND) certify build/random.npz build/potential.npz --confirm 5 --report build/report.html
	$(COMMAND) measure --shape 3x3
	$(COMMAND) forecast data/stag-hunt.json --starts 1000 --plot build/stag-hunt.png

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
