"""`kill -9` of the API in the middle of an import."""

import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import polars as pl
import pytest

from paxcast.data.sales import observations
from paxcast.data.sales.schemas import Departures
from paxcast.data.trips import histories
from paxcast_models.simulation import simulate_sales, simulate_trips
from tests.trials.conftest import CSV, LONG, until

ROUNDS = 20 if LONG else 2
FILES = {"sales": simulate_sales(series=6, days=100), "trips": simulate_trips(passengers=3000)}


@pytest.fixture
def trained_url(migrated_url):
    return migrated_url


def marked(kind, mark):
    """The file of this kind, with rows that no other mark shares."""
    column = "service" if kind == "sales" else "passenger_id"
    return FILES[kind].with_columns(pl.format("{}/{}", pl.lit(mark), column).alias(column)).write_csv()


def import_until_killed(http, marks, acknowledged):
    while True:
        kind, number = next(marks)
        mark = f"{kind}{number}"
        try:
            answer = http.post(f"/v1/{kind}", content=marked(kind, mark), headers=CSV)
        except httpx2.TransportError:
            return mark
        assert answer.is_success, answer.text
        acknowledged.append(mark)


def stored_rows_by_mark(db):
    with db.read() as conn:
        names = [frame["service"] for frame in observations.matching(conn, Departures())]
        names += [frame["passenger_id"] for frame in histories.batches(conn)]
        assert histories.count(conn) == sum(len(part) for part in names if part.name == "passenger_id")
    return dict(pl.concat(names).str.extract("(.*)/").value_counts().iter_rows())


def test_each_import_is_wholly_there_or_wholly_absent(deployment, db):
    marks = zip(itertools.cycle(FILES), itertools.count())
    rng, acknowledged, interrupted = random.Random(0), [], []
    with ThreadPoolExecutor(1) as pool:
        for _ in range(ROUNDS):
            api, enough = deployment.api(), len(acknowledged) + len(FILES)
            importer = pool.submit(import_until_killed, api.http, marks, acknowledged)
            until(lambda importer=importer, enough=enough: importer.done() or len(acknowledged) >= enough)
            time.sleep(rng.uniform(0, 0.6))
            api.kill()
            interrupted.append(importer.result())

    stored = stored_rows_by_mark(db)
    assert set(acknowledged) <= set(stored) <= {*acknowledged, *interrupted}
    assert stored == {mark: len(FILES[mark.rstrip("0123456789")]) for mark in stored}
    print(f"{ROUNDS} kills: {len(acknowledged)} acknowledged, {len(stored) - len(acknowledged)} more stored whole")
