from datetime import date, timedelta

import polars as pl
import pytest

from paxcast.data import deletion, undo
from paxcast.data.sales import series
from paxcast.data.sales import service as sales
from paxcast.data.sales.schemas import Departures
from paxcast.data.timetable import departures, service
from paxcast.platform.errors import Invalid

AS_OF, DAY = date(2024, 3, 10), date(2024, 3, 13)
BEFORE = AS_OF - timedelta(1)
NAMES = [("G1", "A", "B", "first"), ("G1", "b", "C", "second"), ("G1", "C", "A", "second"), ("G2", "", "", "")]


@pytest.fixture
def conn(db):
    sold = pl.DataFrame(NAMES, series.TRIP_NAMES, orient="row")
    with db.write() as connection:
        sales.merge(connection, sold.with_columns(departure_date=DAY, days_before=3, cumulative_sales=5))
        yield connection


def frame(*rows):
    return pl.DataFrame([{"service": "G1", "departure_date": DAY} | row for row in rows])


def state(conn, *columns, as_of=None):
    return departures.read(conn, as_of=as_of).select(columns).rows()


def test_a_past_day_does_not_see_later_changes(conn):
    service.merge(conn, frame({"stops": "A > B>C", "capacity": 100}))
    assert service.merge(conn, frame({"service": "g1 ", "status": "cancelled", "capacity": 200}))["changed"] == 1
    assert state(conn, "stops", "capacity", "status") == [(["a", "b", "c"], 200, "cancelled")]
    assert state(conn, "capacity", "status", as_of=BEFORE) == [(100, "scheduled")]
    assert departures.history(conn)["known_from"][-1] == AS_OF


def test_a_past_day_sees_neither_a_first_timetables_cancellations_nor_what_was_added_later(conn):
    first = frame({"status": "cancelled"})
    service.merge(conn, first)
    assert departures.from_frame(first, AS_OF).equals(departures.history(conn))
    service.merge(conn, frame({"departure_date": DAY + timedelta(1)}, {"service": "G2"}, {"service": "new"}))
    assert state(conn, "service", "status", as_of=BEFORE) == [("G1", "scheduled"), ("G2", "scheduled")]
    assert len(state(conn, "service", as_of=AS_OF)) == 4


def test_the_present_sees_every_change_when_sales_go_back(conn):
    service.merge(conn, frame({"capacity": 100}))
    service.merge(conn, frame({"capacity": 200}))
    deletion.delete(conn, "sales", Departures(departure_from=DAY))
    sales.merge(conn, frame({"days_before": 9, "cumulative_sales": 1}))
    assert state(conn, "capacity", as_of=DAY - timedelta(9)) == [(200,)]


def test_a_row_for_the_whole_service_speaks_for_its_cabins(conn):
    service.merge(conn, frame({"stops": "A>B>C"}, {"cabin": "First", "capacity": 20}))
    service.merge(conn, frame({"status": "cancelled"}))
    found = departures.of_series(departures.read(conn), series.find(conn))
    assert found.select("timetable_cabin", "capacity", "status", "board", "alight").rows() == [
        ("first", 20, "cancelled", 0, 1),
        ("", None, "cancelled", 1, 2),
        ("", None, "cancelled", None, None),
    ]


def test_a_change_outdates_only_its_own_service(conn):
    def outdated_by(action):
        before = series.find(conn)
        action()
        return set(series.find(conn).filter(pl.col("revision") != before["revision"])["service"])

    service.merge(conn, frame({"capacity": 9}, {"service": "G2"}))
    assert outdated_by(lambda: service.merge(conn, frame({"capacity": 9}, {"service": "G2", "capacity": 5}))) == {"G2"}
    assert outdated_by(lambda: undo.take_back(conn)) == {"G2"}
    assert outdated_by(lambda: deletion.delete(conn, "timetable", Departures(service="g1"))) == {"G1"}


def test_a_service_without_sales_has_series_to_forecast(conn):
    service.merge(conn, frame({"service": "G3", "continues": "g1"}, {"service": "G4", "stops": "Ay>Be>Ce"}, {}))
    expected = [("G3", *names[1:]) for names in NAMES[:3]] + [("G4", "Ay", "Ce", "")]
    assert departures.unsold_series(conn).select(series.TRIP_NAMES).rows() == expected
    assert series.find(conn).height == len(NAMES)
    assert departures.services(conn)["continues_key"].to_list() == [None, "g1", None]


@pytest.mark.parametrize(
    "rows",
    [[{"stops": "A"}], [{"stops": "A>>C"}], [{"status": "late"}], [{"frat5": 1}], [{"capacity": 1}, {"capacity": 2}]],
)
def test_a_timetable_that_makes_no_sense_is_refused(conn, rows):
    with pytest.raises(Invalid):
        service.merge(conn, frame(*rows))
