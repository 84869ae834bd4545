from datetime import date

import polars as pl
import pytest
import sqlalchemy as sa

from paxcast.data import deletion, erasure, tables, undo
from paxcast.data.changes import Step
from paxcast.data.erasure import Erased
from paxcast.data.features import rows as feature_rows
from paxcast.data.features import service as features
from paxcast.data.sales.schemas import Departures
from paxcast.data.trips import histories
from paxcast.data.trips import service as trips
from paxcast.entry.tables import metadata
from tests.conftest import run_queued

GONE, DAY = "the-erased-one", date(2024, 3, 13)
PEOPLE = pl.DataFrame({"passenger_id": [GONE, "other"]})
TRIPS = PEOPLE.with_columns(trip_id=pl.Series(["1", "2"]), departure_date=DAY, fare=10)
FEATURES = PEOPLE.with_columns(as_of=DAY, days_since_last_trip=3, trips=1, spend=10)


@pytest.fixture
def conn(db):
    with db.write() as connection:
        for fare in (10, 20):
            trips.merge(connection, TRIPS.with_columns(fare=fare))
            features.merge(connection, FEATURES.with_columns(spend=fare))
        trips.merge(connection, TRIPS.with_columns(pl.col("trip_id") + "r", fare=5, refunded=True))
        yield connection


def everything(conn):
    steps = conn.execute(sa.select(tables.steps.c.change_id, tables.steps.c.position)).all()
    kept = [Step.read(conn, *place) for place in steps]
    rows = [conn.execute(sa.select(table)).all() for table in metadata.sorted_tables]
    return repr(
        [[tuple(row) for row in table] for table in rows] + [(step.added.rows(), step.previous.rows()) for step in kept]
    )


@pytest.mark.parametrize("deleted_first", [False, True])
def test_erasure_reaches_what_undo_keeps(conn, deleted_first):
    if deleted_first:
        deletion.delete(conn, "trips", Departures(departure_from=DAY))
    assert GONE in everything(conn)
    assert erasure.erase(conn, GONE) == Erased(trips=0 if deleted_first else 1, feature_rows=1)
    while undo.latest(conn):
        assert GONE not in everything(conn)
        undo.take_back(conn)
        assert histories.count(conn) == pl.concat(histories.batches(conn)).height


def test_no_import_brings_an_erased_passenger_back(conn):
    for passenger in (GONE, "never stored"):
        erasure.erase(conn, passenger)
    writer = trips.Writer(conn)
    writer.write(
        pl.concat([TRIPS, TRIPS.head(1).with_columns(passenger_id=pl.lit("never stored"), trip_id=pl.lit("3"))])
    )
    features.merge(conn, FEATURES)
    assert writer.ignored == {"of erased passengers": 2}
    for stored in (histories.batches(conn), feature_rows.batches(conn)):
        assert pl.concat(stored)["passenger_id"].to_list() == ["other"]
    assert GONE not in everything(conn)


def test_nor_does_an_upload_that_was_queued_before(api, db):
    api.load("trips", TRIPS, background=True)
    with db.write() as conn:
        erasure.erase(conn, GONE)
    run_queued(db)
    assert api.rows("trips", "passenger_id") == ["other"]
