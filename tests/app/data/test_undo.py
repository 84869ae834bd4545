from datetime import date, time, timedelta

import polars as pl
import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from paxcast.data import deletion, tables, undo
from paxcast.data.features import service as features
from paxcast.data.sales import curves, logs, series
from paxcast.data.sales import service as sales
from paxcast.data.sales.schemas import Departures
from paxcast.data.timetable import departures
from paxcast.data.timetable import service as timetable
from paxcast.data.trips import service as trips
from paxcast.data.trips import tables as trip_tables
from paxcast.files.exports import stored
from paxcast.platform import clock
from paxcast_models.simulation import simulate_sales

DAYS = [date(2024, 3, 13), date(2024, 3, 14)]
SALES = "service,departure_date,D-0\nG1,2024-03-13,"


def state(conn):
    """The exports, and all else that decides a later answer."""
    exports = [
        pl.concat(stored.frames(conn, data, Departures())) for data in ("sales", "trips", "timetable", "features")
    ]
    indexes = trip_tables.owners, trip_tables.days, trip_tables.refunds, trip_tables.currencies, trip_tables.names
    return (
        [frame.write_csv() for frame in exports],
        [set(conn.execute(sa.select(table))) for table in indexes],
        departures.history(conn).rows(),
        curves.read(conn).from_log.tolist(),
    )


def frames(key, **columns):
    rows = st.fixed_dictionaries({name: st.sampled_from(values) for name, values in columns.items()})
    return st.lists(rows, min_size=1, max_size=5, unique_by=lambda row: key(row) or object()).map(pl.DataFrame)


def import_log(conn, log):
    writer = sales.Writer(conn, keep_other_days=False)
    ids = writer.register(log.with_columns(pl.lit("").alias(name) for name in series.NAMES[1:]))
    log = log.with_columns(series_id=ids, cancelled_date=pl.lit(None, pl.Date))
    for observed in logs.observations(log, 1, DAYS[0]):
        writer.write(observed)
    writer.finish()


def import_trips(conn, rows):
    writer = trips.Writer(conn)
    writer.require_currency({"EUR"})
    writer.write(rows)


def delete(conn, chosen):
    deletion.delete(conn, *chosen)


SERVICES, CABINS = ["G1", "g1", "G2"], ["", "first"]
IMPORTS = {
    sales.merge: frames(
        lambda row: (row["service"].upper(), row["departure_date"], row["days_before"]),
        service=[*SERVICES, "Y1"],
        departure_date=DAYS,
        days_before=[0, 1, 4],
        cumulative_sales=[3, 8],
        capacity=[None, 50],
        fare=[None, 19.9],
        closed=[None, True],
    ).map(lambda rows: rows.with_columns(fare_class=pl.col("service").str.extract("(Y)"))),
    import_log: frames(
        lambda row: None,
        service=SERVICES,
        departure_date=DAYS,
        booking_date=[DAYS[0] - timedelta(2), DAYS[0]],
        seats=[1, 2],
        fare=[5.0, 7.5],
    ),
    import_trips: frames(
        lambda row: row["trip_id"],
        passenger_id=["a", "b"],
        trip_id=[None, "t/1", "t/2"],
        departure_date=DAYS,
        departure_time=[None, time(9)],
        service=[None, *SERVICES],
        fare=[10.0, 20.0],
        refunded=[False, False, True],
        ticket_number=[None, "t"],
        ticket_total=[None, 20.0],
    ),
    timetable.merge: frames(
        lambda row: (row["service"].upper(), row["departure_date"], row["cabin"]),
        service=SERVICES,
        departure_date=DAYS,
        cabin=CABINS,
        stops=[None, "A>B"],
        capacity=[None, 50, 60],
        status=[None, "cancelled"],
    ),
    features.merge: frames(
        lambda row: (row["passenger_id"], row["as_of"]),
        passenger_id=["a", "b"],
        as_of=DAYS,
        days_since_last_trip=[1],
        trips=[1, 2],
        spend=[5.0],
    ),
}
DELETIONS = [(data, Departures(service="G1")) for data in ("sales", "trips", "timetable")] + [
    (data, Departures(departure_from=day)) for data in ("sales", "trips", "timetable", "features") for day in DAYS
]
CHANGES = st.one_of(
    *(st.tuples(st.just(make), rows) for make, rows in IMPORTS.items()),
    st.tuples(st.just(delete), st.sampled_from(DELETIONS)),
)


@settings(max_examples=12, suppress_health_check=list(HealthCheck))
@given(st.lists(CHANGES | st.none(), min_size=8, max_size=12))
def test_any_run_of_changes_is_undone_exactly(db, run):
    """None in a run is an undo on the way."""
    with db.write() as conn, conn.begin_nested() as trial:
        before = []
        for change in [*run, *[None] * len(run)]:
            if change:
                before.append(state(conn))
                change[0](conn, change[1])
            elif before:
                undo.take_back(conn)
                assert state(conn) == before.pop()
        assert undo.latest(conn) is None
        trial.rollback()


def test_a_trip_that_moved_between_passengers_goes_back_and_can_be_corrected(api):
    header = "trip_id,passenger_id,departure_date,fare\n"
    api.load("trips", f"{header}1,a,2024-03-13,10")
    api.load("trips", f"{header}1,b,2024-03-13,10")
    api.undo()
    assert api.rows("trips", "passenger_id") == ["a"]
    assert api.load("trips", f"{header}1,c,2024-03-13,10")["changed"] == 1


def test_only_what_was_stored_is_undone_and_the_latest_first(api, client):
    api.load("sales", f"{SALES}5")
    api.load("sales", f"{SALES}6")
    client.delete("/v1/sales?service=G1").raise_for_status()
    api.load("sales", f"{SALES}7", dry_run=True)
    assert client.post("/v1/sales", content=f"{SALES}-1").status_code == 422
    listed = client.get("/v1/changes").json()["results"]
    assert [change["action"] for change in listed] == ["deletion", "import", "import"]
    assert client.post("/v1/undo?dry_run=true").json() == listed[0]
    for change, sold in zip(listed, [["6"], ["5"], []], strict=True):
        assert client.post("/v1/undo", params={"change": change["id"]}).json() == change
        assert client.post("/v1/undo", params={"change": change["id"]}).status_code == 409  # as on a double click
        assert api.rows("sales", "cumulative_sales") == sold


@pytest.mark.parametrize(("days", "undone"), [(7, 2), (9, 1)])
def test_a_change_is_kept_for_a_week(api, client, db, monkeypatch, days, undone):
    api.load("sales", f"{SALES}5")
    later = clock.now() + timedelta(days)
    monkeypatch.setattr(clock, "now", lambda: later)
    api.load("sales", f"{SALES}6")
    assert sum(client.post("/v1/undo").is_success for _ in range(3)) == undone
    with db.read() as conn:
        assert conn.execute(sa.select(tables.steps)).all() == []


def test_what_is_kept_is_in_proportion_to_the_change(db):
    observed = simulate_sales(series=10, days=100, lead=14)
    with db.write() as conn:
        sales.merge(conn, observed)
        sales.merge(conn, observed.with_columns(pl.col("cumulative_sales") + (pl.row_index() == 0)))
        kept = sa.select(sa.func.length(tables.steps.c.previous)).filter_by(change_id=undo.latest(conn).id)
        assert sum(conn.scalars(kept)) < 4000 < observed.height


def test_undo_on_the_command_line(api, cli):
    api.load("sales", f"{SALES}5")
    assert "Deleted 1 departures dated 2024-03-13" in cli("delete", "sales", "--service", "G1").stdout
    assert "Undid the deletion of sales (service G1)" in cli("undo").stdout
    assert api.rows("sales", "cumulative_sales") == ["5"]
