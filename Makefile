# Needs only Python 3.11+ and make. uv is used from PATH, or else installed under .tools.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
RUN := $(UV) run --locked
POSTGRES := .ci/with-postgres

# The public data sets and the peers' reference scripts; see docs/performance.md.
DATA ?= ../shared/data
YARDSTICKS ?= ../shared/yardsticks

.PHONY: demo test test-postgres lint trials bench bench-accuracy bench-speed

demo: $(UV)
	$(RUN) --no-dev paxcast demo

test: $(UV)
	$(RUN) pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

test-postgres: $(UV)
	$(POSTGRES) $(RUN) pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile tests/app tests/trials

lint: $(UV)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports

# The fault trials at full length, on both databases.
trials: $(UV)
	PAXCAST_LONG_TRIALS=1 $(RUN) pytest -s tests/trials
	PAXCAST_LONG_TRIALS=1 $(POSTGRES) $(RUN) pytest -s tests/trials

bench: bench-accuracy bench-speed

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
