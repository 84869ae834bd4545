"""Mixed reads from two API processes, while data arrives, models are trained and versions are switched."""

import itertools
import statistics
from datetime import timedelta

import polars as pl

from paxcast_models.simulation import simulate_sales, simulate_trips
from paxcast_models.simulation.world import END
from tests.trials.conftest import CSV, JOBS, LONG, finished, under_load, usual_reads

NIGHTS = 60 if LONG else 3
WARM_UP = (NIGHTS + 1) // 2  # nights in which imports and caches may still grow the processes


def nights():
    """Each following night's sales snapshot and trips."""
    last = END + timedelta(200)
    sales, trips = simulate_sales(series=6, days=200, end=last), simulate_trips(passengers=2000, end=last)
    observed = pl.col("departure_date") - pl.duration(days=pl.col("days_before"))
    for day in pl.date_range(END + timedelta(1), last, eager=True):
        yield sales.filter(observed == day).write_csv(), trips.filter(departure_date=day).write_csv()


def test_reads_never_fail_and_every_process_sees_each_change_at_once(deployment):
    first, second = deployment.api(), deployment.api()
    processes, memory = [first, second, *deployment.workers(1)], []
    reads = [*usual_reads(first.http), *usual_reads(second.http), lambda: first.http.get("/v1/prospects")]
    forecasts = assert_agree(first.http, second.http)
    with under_load(reads, pause=0.02 if LONG else 0.2) as load:
        for sales, trips in itertools.islice(nights(), NIGHTS):
            first.http.post("/v1/sales", content=sales, headers=CSV).raise_for_status()
            first.http.post("/v1/trips", content=trips, headers=CSV).raise_for_status()
            before, forecasts = forecasts, assert_agree(first.http, second.http)
            assert forecasts != before, "the night's sales changed nothing"
            for settings in ({"kind": "forecasts"}, {"kind": "passengers", "method": "bpnn"}):
                job = finished(first.http, first.http.post(JOBS, json=settings).json()["id"])
                assert job["status"] == "succeeded"
                assert_agree(first.http, second.http)
            second.http.post("/v1/admin/models/forecasts/rollback").raise_for_status()
            forecasts = assert_agree(first.http, second.http)
            memory.append(sum(process.memory_info().rss for process in processes) >> 20)

    assert set(load.statuses) == {200}
    p50, p99 = (statistics.quantiles(load.seconds, n=100)[rank] * 1000 for rank in (49, 98))
    print(f"{len(load.seconds):,} reads over {len(memory)} nights: median {p50:.0f} ms, p99 {p99:.0f} ms")
    print("memory of all three processes, MB:", memory[:: max(1, len(memory) // 10)])
    assert max(memory[WARM_UP:]) < 1.1 * max(memory[:WARM_UP])


def assert_agree(one, other):
    """Return the forecasts that both give."""
    answers = [read().json() for read in usual_reads(one)]
    assert answers == [read().json() for read in usual_reads(other)]
    return answers[0]
