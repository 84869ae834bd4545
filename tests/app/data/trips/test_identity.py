"""Which rows of later files are trips that are stored already."""

from datetime import date, time

import polars as pl
import pytest

from paxcast.data.trips import histories, service
from paxcast_models.simulation import simulate_trips

PLAIN = ["passenger_id", "departure_date", "fare"]
TRIPS = simulate_trips(passengers=60).with_columns(trip_id=pl.format("t{}", pl.row_index()))
NINE, REFUND = {"departure_time": time(9)}, {"refunded": True}


@pytest.fixture
def conn(db):
    with db.write() as connection:
        yield connection


def load(conn, *files):
    """Each file is a list of rows, which say how they differ from one plain trip. Gives the stored fares."""
    for rows in files:
        trip = {"passenger_id": "a", "departure_date": date(2024, 3, 13), "fare": 10.0}
        service.merge(conn, pl.DataFrame([trip | row for row in rows]))
    return sorted(pl.concat(histories.batches(conn))["fare"])


@pytest.mark.parametrize("added", [["departure_time"], ["service", "origin"], ["trip_id"], TRIPS.columns[3:]])
def test_the_same_trips_with_more_or_fewer_columns(conn, added):
    fuller = TRIPS.select(dict.fromkeys([*PLAIN, *added]).keys())
    for extract in (TRIPS.select(PLAIN), fuller.reverse(), TRIPS.select(PLAIN)):
        service.merge(conn, extract)
    assert (
        pl.concat(histories.batches(conn)).select(fuller.columns).sort(pl.all()).rows() == fuller.sort(pl.all()).rows()
    )


@pytest.mark.parametrize(
    ("first", "second", "fares"),
    [
        ({}, {"fare": 25}, [10, 25]),
        ({"service": "G1"}, {"service": "G1", "fare": 25}, [10, 25]),
        ({"booking_date": date(2024, 1, 5)}, {"booking_date": date(2024, 2, 5)}, [10, 10]),
        (NINE, {"departure_time": time(18)}, [10, 10]),
        ({"origin": "A"}, {"origin": "B", "trip_id": "1"}, [10, 10]),
        ({"trip_id": "1"}, {"trip_id": "2"}, [10, 10]),
        (NINE, NINE | {"fare": 25}, [25]),
        ({}, {"departure_time": time(0)}, [10]),
        ({"departure_time": time(0)}, NINE, [10]),
        ({"departure_time": time(0)}, {"departure_time": time(0), "fare": 25}, [10, 25]),
    ],
)
def test_a_later_row_on_the_same_day(conn, first, second, fares):
    assert load(conn, [first], [second]) == fares


def test_a_second_trip_is_pointed_out_and_midnight_erases_no_time(conn):
    load(conn, [NINE], [{"departure_time": time(0)}])
    trip = histories.of(conn, ["a"])
    assert trip["departure_time"].to_list() == [time(9)]
    writer = service.Writer(conn)
    writer.write(trip.with_columns(fare=25, departure_time=None))
    assert "1 new trips fall on the day of another" in writer.notes[0]


@pytest.mark.parametrize(
    ("sale", "refund"),
    [
        ({}, REFUND),
        (NINE, REFUND | {"fare": None}),
        ({"trip_id": "1"}, REFUND),
        ({"trip_id": "1"}, REFUND | {"trip_id": "1", "passenger_id": None, "departure_date": None, "fare": None}),
    ],
)
@pytest.mark.parametrize("order", ["sale refund sale refund", "refund sale sale"])
def test_a_refund_is_remembered_and_takes_one_trip(conn, sale, refund, order):
    files = [[{"sale": sale, "refund": refund}[name]] for name in order.split()]
    assert load(conn, *files) == []
    assert load(conn, [sale, {"fare": 25}]) == [25]


def test_a_refund_of_one_of_two_identical_trips(conn):
    assert load(conn, [{}, {}], [REFUND], [{}, {}], [REFUND], [REFUND, {}]) == [10]


def test_a_departure_can_be_bought_again_after_a_refund(conn):
    assert load(conn, [NINE], [NINE | REFUND], [NINE | {"fare": 25}]) == [25]


def test_an_unflown_coupon_may_yet_be_flown(conn):
    assert load(conn, [{"trip_id": "1"}], [{"trip_id": "1", "unflown": True}]) == []
    assert load(conn, [{"trip_id": "1"}]) == [10]


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_tickets_total_is_shared_across_files(conn, with_ids):
    ticket = {"ticket_number": "77", "ticket_total": 900, "fare": 900}
    first, second, third = (
        ticket | {"departure_date": date(2024, month, 1), "trip_id": f"77/{month}" if with_ids else None}
        for month in (1, 2, 3)
    )
    assert load(conn, [first], [second]) == [450, 450]
    assert load(conn, [first]) == [450, 450]
    assert load(conn, [second | REFUND], [third]) == [300, 300]
