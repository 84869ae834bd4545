"""Rows that are not one seat at one price: parties, refunds, totals and subtotals."""

import pytest

from tests.app.files.imports.test_meanings import LOG, TRIP, answered, choices, table

SALES = "departure_date,days_before,cumulative_sales"


def curve(store, columns="cumulative_sales"):
    """The last three days, in their order."""
    return store.rows("sales", columns)[-3:]


def log(header, *rows):
    """Each row starts with the day in March on which it was booked, for a departure on the 13th."""
    return table(f"{LOG},{header}", *(f"K,2024-03-13,2024-03-{row}" for row in rows))


def test_a_partys_price_is_not_multiplied_by_its_seats(store):
    answered(store, "bookings", log("Passengers,Price", "11,4,400", "12,1,100", "13,2,220"), "Price=party_fare")
    assert curve(store, "fare cumulative_revenue") == ["100.0 400.0", "100.0 500.0", "110.0 720.0"]


def test_a_seats_price_needs_no_answer(store):
    store.load("bookings", log("Passengers,Price", "11,4,90", "12,1,100", "13,2,110"))
    assert curve(store, "cumulative_revenue")[-1] == "680.0"


def test_adults_and_children_are_added_up(store):
    content = log("Adults,Children", "11,2,1", "12,1,", "13,2,1")
    assert "Children=seats" in choices(store.refusal("bookings", content, map=["Adults=seats"]))
    answered(store, "bookings", content, "Adults=seats", "Children=seats")
    assert curve(store) == ["3", "4", "7"]
    refusal = store.refusal("bookings", log("Adults,Children", "13,2,two"), map=["Adults=seats", "Children=seats"])
    assert "not a number" in refusal.message


@pytest.mark.parametrize(
    ("content", "mapping"),
    [
        (log("fare,ticket_no,status", "11,10,1,ok", "11,10,2,ok", "12,-10,1,refunded", "13,10,3,ok"), []),
        (log("fare,Qty", "11,10,2", "12,10,-1", "13,10,1", "14,10,-1"), []),
        (log("fare,Txn Type", "11,10,SALE", "11,10,SALE", "12,10,REFUND", "13,10,SALE"), ["Txn Type=status"]),
    ],
)
def test_a_refund_on_its_own_row_gives_seats_back_on_its_day(store, content, mapping):
    store.load("bookings", content, map=mapping)
    assert curve(store, "cumulative_sales cumulative_revenue") == ["2 20.0", "1 10.0", "2 20.0"]


def test_a_cancelled_ticket_takes_back_no_other(store):
    rows = ["11,1,ok", "11,1,ok", "11,1,cancelled", "12,2,cancelled", "13,3,ok"]
    store.load("bookings", log("ticket_no,status", *rows))
    assert curve(store) == ["2", "2", "3"]


def test_refunds_without_their_sales_are_refused(store):
    assert "more seats than it sold" in store.refusal("bookings", log("Qty", "11,1", "12,-2", "13,5")).message


def test_a_ticket_that_is_refunded_in_the_same_file_is_no_trip(store):
    rows = ["A,2024-03-13,10,T01,Issued", "A,2024-03-15,20,T01,Issued", "A,2024-03-13,10,T01,Refunded"]
    store.load("trips", table(f"{TRIP},fare,Ticket No,status", *rows, "B,2024-03-13,30,T02,Issued"))
    assert store.rows("trips", "passenger_id fare") == ["A 20.0", "B 30.0"]


@pytest.mark.parametrize(("ticket", "kept"), [("1252345678902", []), ("Advance", ["A"])])
def test_a_refund_with_no_passenger_needs_a_real_ticket_number(store, ticket, kept):
    rows = [f"A,2024-03-13,10,{ticket},Issued", f",2024-03-13,10,{ticket},Refunded"]
    store.load("trips", table(f"{TRIP},fare,Ticket,status", *rows))
    assert store.rows("trips", "passenger_id") == kept


@pytest.mark.parametrize("column", ["Total Fare", "Total Amount"])
def test_a_bookings_total_is_shared_among_its_legs(store, column):
    rows = ["A,2024-03-13,P1,800", "A,2024-03-15,P1,800", "B,2024-03-13,P2,200", "B,2024-03-14,P2,200"]
    content = table(f"{TRIP},PNR,{column}", *rows)
    assert "PNR=ticket_number" in choices(store.refusal("trips", content))
    assert "PNR=ticket_number" in choices(store.refusal("trips", content, map=[f"{column}=ticket_total"]))
    store.load("trips", content, map=[f"{column}=ticket_total", "PNR=ticket_number"])
    assert store.rows("trips", "fare") == ["400.0", "400.0", "100.0", "100.0"]


def test_a_repeated_total_with_no_ticket_is_asked_about(store):
    content = table(f"{TRIP},ticket_total", "A,2024-03-13,80", "A,2024-03-15,80")
    answered(store, "trips", content, "ticket_total=fare")
    assert store.rows("trips", "fare") == ["80.0", "80.0"]


def test_a_refunded_amount_comes_off_the_fare(store):
    content = table(f"{TRIP},fare,Refund Amount", "A,2024-03-13,100,0", "B,2024-03-13,100,100", "C,2024-03-13,100,30")
    answered(store, "trips", content, "Refund Amount=refund_amount")
    assert store.rows("trips", "passenger_id fare") == ["A 100.0", "C 70.0"]


def test_a_flagged_no_show_is_no_trip(store):
    store.load("trips", table(f"{TRIP},fare,No Show", "A,2024-03-13,1,No", "B,2024-03-13,1,Yes", "C,2024-03-13,1,"))
    assert store.rows("trips", "passenger_id") == ["A", "C"]


@pytest.mark.parametrize(("ids", "kept"), [("M1 0 0", "M1"), ("0 1 2", "0 1 2"), ("1 2 0 0 0 0", "1 2")])
def test_id_zero_is_a_passenger_only_where_it_is_like_the_others(store, ids, kept):
    store.load("trips", table(f"{TRIP},fare", *(f"{id_},2024-03-13,{at + 1}" for at, id_ in enumerate(ids.split()))))
    assert store.rows("trips", "passenger_id") == kept.split()


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("bookings", log("fare,currency", "12,100,EUR", "13,16000,JPY")),
        ("bookings", log("fare", "12,€100", "13,£90")),
        ("sales", table(f"service,{SALES},fare,currency", "A,2024-03-13,0,4,100,EUR", "B,2024-03-13,0,4,900,JPY")),
    ],
)
def test_prices_in_several_currencies_are_not_added_up(store, kind, content):
    assert "more than one currency" in store.refusal(kind, content).message
    answered(store, kind, content, "fare=")
    assert set(store.rows("sales", "fare")) == {"-"}


def test_a_subtotal_is_no_series_beside_its_parts(store):
    rows = ["A,J,2024-03-13,0,12", "A,Y,2024-03-13,0,58", "A,All,2024-03-13,0,70", "B,All,2024-03-13,0,9"]
    report = store.load("sales", table(f"service,cabin,{SALES}", *rows, "Total,,2024-03-13,0,79"))
    assert store.rows("sales", "service cabin") == ["A J", "A Y", "B All"]
    assert report.ignored == {"subtotals": 2}
