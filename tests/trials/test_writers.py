"""Eight writers, through two API processes, correcting the same curves and the same trips."""

import random
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from paxcast.platform.store.database import open_database
from paxcast_models.simulation import simulate_sales, simulate_trips
from tests.conftest import admin_client, new_database
from tests.trials.conftest import CSV, LONG, under_load

WRITERS = 8
IMPORTS = WRITERS * (50 if LONG else 4)


@pytest.fixture
def trained_url(migrated_url):
    return migrated_url


def overlapping_files():
    """Each is a different part of the same rows, with figures of its own."""
    sales = simulate_sales(series=4, days=20).drop("capacity")
    trips = simulate_trips(passengers=200).with_row_index("trip_id")
    for number in range(IMPORTS):
        kind, rows, figure = ("sales", sales, "cumulative_sales") if number % 2 else ("trips", trips, "fare")
        part = rows.sample(fraction=0.1, seed=number).with_columns(pl.col(figure) + number)
        yield f"/v1/{kind}", part.write_csv()


def send(http, route, file):
    report = http.post(route, content=file, headers=CSV).raise_for_status().json()
    return report["id"], [report[count] for count in ("new", "changed", "unchanged")]


def contents(http):
    return [http.get(route).raise_for_status().text for route in ("/v1/sales", "/v1/trips")]


def test_the_store_equals_a_serial_run(deployment, migrated_url, tmp_path):
    apis, files = [deployment.api().http for _ in range(2)], list(overlapping_files())
    rng = random.Random(0)
    with ThreadPoolExecutor(WRITERS) as pool:
        outcomes = list(pool.map(lambda file: send(rng.choice(apis), *file), files))

    with new_database(tmp_path, like=migrated_url) as url, open_database(url) as db, admin_client(db) as serial:
        for (_, counts), file in sorted(zip(outcomes, files, strict=True)):
            assert send(serial, *file)[1] == counts
        assert contents(apis[0]) == contents(serial)


def test_a_reader_never_sees_half_an_import(deployment):
    http, sales, seen = deployment.api().http, simulate_sales(series=24, days=30).drop("capacity"), []

    def look():
        answer = http.get("/v1/sales")
        seen.append(pl.read_csv(answer.content)["cumulative_sales"].n_unique())
        return answer

    with under_load([look], pause=0):
        for figure in range(IMPORTS // WRITERS):
            send(http, "/v1/sales", sales.with_columns(cumulative_sales=figure).write_csv())
    assert max(seen) == 1
