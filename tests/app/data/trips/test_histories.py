from datetime import date

import polars as pl
import pytest
from sqlalchemy import select

from paxcast.data.trips import histories, service, tables
from paxcast_models.simulation import simulate_trips

TRIPS = simulate_trips(passengers=60).with_columns(
    trip_id=pl.when(pl.row_index() % 3 == 0).then(pl.format("t{}", pl.row_index()))
)


@pytest.fixture
def conn(db):
    with db.write() as connection:
        service.merge(connection, TRIPS.sample(fraction=1, shuffle=True, seed=0))
        yield connection


def test_trips_come_back_whole_and_in_order(conn, monkeypatch):
    monkeypatch.setattr(histories, "_FIRST_BATCH", 7)
    monkeypatch.setattr(histories, "_TRIPS_PER_BATCH", 100)
    parts = list(histories.batches(conn, columns=TRIPS.columns))
    stored = pl.concat(parts)
    assert sum(part["passenger_id"].n_unique() for part in parts) == TRIPS["passenger_id"].n_unique()
    assert stored.sort(pl.all()).rows() == TRIPS.sort(pl.all()).rows()
    assert stored.equals(stored.sort("passenger_id", "departure_date", "departure_time", maintain_order=True))
    assert histories.span(conn) == (TRIPS["departure_date"].min(), TRIPS["departure_date"].max())


def test_shards_part_the_passengers_and_until_cuts_off(conn):
    until = date(2024, 6, 30)
    heights = [part.height for shard in range(3) for part in histories.batches(conn, until, shard=(shard, 3))]
    assert sum(heights) == TRIPS.filter(pl.col("departure_date") <= until).height > max(heights)


def test_erasure_leaves_no_trace(conn):
    passenger = TRIPS["passenger_id"][0]
    erased = service.erase(conn, passenger)
    assert (erased, histories.count(conn)) == ((TRIPS["passenger_id"] == passenger).sum(), TRIPS.height - erased)
    assert histories.of(conn, [passenger]).is_empty()
    assert passenger not in conn.scalars(select(tables.owners.c.passenger_id)).all()
