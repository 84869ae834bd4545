# Needs only Python 3.11+ and make. uv is used from PATH, or else installed under .tools.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
RUN := $(UV) run --locked
BENCH := $(RUN) --group bench python
POSTGRES := .ci/with-postgres
PYTEST := $(RUN) pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile $(TESTS)

# `make bench DATA=folder` measures on the public sets of docs/datasets.md. Without a folder the data is simulated.
DATA ?= $(PAXCAST_BENCH_DATA)
export PAXCAST_BENCH_DATA := $(DATA)

.PHONY: demo test test-postgres lint trials bench bench-accuracy bench-speed bench-scale

demo: $(UV)
	$(RUN) --no-dev paxcast demo

test: $(UV)
	$(PYTEST)

test-postgres: $(UV)
	$(POSTGRES) $(PYTEST)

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

bench-accuracy: $(UV)
	$(BENCH) benchmarks/forecast_accuracy.py
	$(BENCH) benchmarks/totals_accuracy.py
	$(BENCH) benchmarks/demand_accuracy.py
	$(BENCH) benchmarks/limits_revenue.py
	$(BENCH) benchmarks/passenger_accuracy.py
	$(BENCH) benchmarks/alert_accuracy.py

# Needs PostgreSQL, wrk and GNU time. SIZE=--large runs ten times the sizes.
bench-speed: $(UV)
	$(POSTGRES) $(BENCH) benchmarks/import_speed.py $(SIZE)
	$(POSTGRES) $(BENCH) benchmarks/forecast_speed.py $(SIZE)
	$(BENCH) benchmarks/limits_speed.py $(SIZE)
	$(POSTGRES) $(BENCH) benchmarks/passenger_speed.py $(SIZE)
	$(POSTGRES) $(BENCH) benchmarks/console_speed.py $(SIZE)

bench-scale: $(UV)
	$(POSTGRES) $(BENCH) benchmarks/scale.py --series 10000 --passengers 3100000

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
