"""Files whose column names would mislead: the values decide, or the user is asked."""

from datetime import timedelta

import pytest

from paxcast.platform import clock

FINAL = "cumulative_sales"
LOG = "train,departure_date,booking_date"
TRIP = "passenger_id,departure_date"


def table(header, *rows):
    return "\n".join([header, *rows])


def final(store):
    return int(store.rows("sales", FINAL)[-1])


def choices(refusal):
    return [remedy.value for remedy in refusal.remedies if remedy.option == "map"]


def answered(store, kind, content, *answers):
    """Import with the `answers`, each of which the refusal must offer."""
    assert set(answers) <= set(choices(store.refusal(kind, content)))
    return store.load(kind, content, map=list(answers))


@pytest.mark.parametrize(
    "content",
    [
        table(f"{LOG},party_size", *["K,2024-03-13,2024-03-10,3"] * 3, *["K,2024-03-13,2024-03-13,2"] * 2),
        table(
            f"{LOG},party_size,locator",
            *["K,2024-03-13,2024-03-13,2,AAA", "K,2024-03-13,2024-03-13,2,BBB"] * 2,
            "K,2024-03-13,2024-03-13,4,CCC",
        ),
    ],
)
def test_a_partys_size_on_each_of_its_travellers_is_not_added_up(store, content):
    answered(store, "bookings", content, "party_size=")
    assert final(store) == 5


def test_parties_that_happen_to_be_alike_are_added_up(store):
    rows = [f"K,2024-03-13,2024-03-13,{seats},R{at}" for at, seats in enumerate([2, 2, 3, 4, 2, 1])]
    store.load("bookings", table(f"{LOG},party_size,pnr", *rows))
    assert final(store) == 14


@pytest.mark.parametrize("column", ["demand", "Reisende"])
def test_an_unknown_count_is_not_left_out(store, column):
    content = table(
        f"{LOG},{column}", "K,2024-03-13,2024-03-11,0", "K,2024-03-13,2024-03-12,12", "K,2024-03-13,2024-03-13,7"
    )
    answered(store, "bookings", content, f"{column}=seats")
    assert final(store) == 19


def test_columns_that_only_describe_a_row_are_left_out_unasked(store):
    header = f",{LOG},Age,Seat No,Booking Ref,Channel,Railcard,Total Paid,Notes"
    rows = [
        "0,K,2024-03-13,2024-03-12,31,14,QX1,web,None,120,",
        "1,K,2024-03-13,2024-03-13,58,15,QX2,desk,Senior,80,late",
    ]
    assert len(store.load("bookings", table(header, *rows)).unused_columns) == 7
    header = "service,departure_date,D-0,Weekday,Aircraft Type,Load Factor,Currency,Comment"
    assert store.load("sales", table(header, "K,2024-03-14,90,Thu,A320,50%,EUR,fair in town")).new == 1


DAILY = [0, 0, 3, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 5, 0, 0, 0, 4, 9]


def test_sparse_daily_sales_are_not_running_totals(store):
    content = table("departure_date,days_before,sold", *(f"2024-03-13,{at},{n}" for at, n in enumerate(DAILY[::-1])))
    assert store.refusal("sales", content).remedies[0].command == "import bookings FILE --map sold=seats"
    store.load("bookings", content, map=["sold=seats"])
    assert final(store) == sum(DAILY)


def test_daily_sales_in_a_wide_table_are_not_running_totals(store):
    days = ",".join(f"D-{lead}" for lead in reversed(range(len(DAILY))))
    content = table(f"departure_date,{days}", f"2024-03-13,{','.join(map(str, DAILY))}")
    assert answered(store, "sales", content, "D-18=cumulative_sales").new == len(DAILY)


def test_running_totals_are_not_daily_sales(store):
    rows = [f"K,2024-03-13,2024-03-{day:02},{day * 10}" for day in range(1, 13)]
    refusal = store.refusal("bookings", table(f"{LOG},tickets_sold", *rows))
    assert refusal.remedies[0].command == "import sales"


@pytest.mark.parametrize(
    ("kind", "header", "rows", "answer"),
    [
        (
            "bookings",
            "from,Alights,date_of_travel,booked_on",
            ["A,B,{day},{day}", "A,C,{day},{day}"],
            "Alights=destination",
        ),
        ("bookings", "Einstieg,to,date_of_travel,booked_on", ["A,C,{day},{day}", "B,C,{day},{day}"], "Einstieg=origin"),
        ("sales", "Korridor,departure_date,D-0", ["Nord,{day},40"], "Korridor=service"),
        ("sales", "Line,departure_date,D-0", ["12,{day},40"], "Line=service"),
        ("sales", "service,Way,departure_date,D-0", ["K,Up,{day},40"], "Way=route"),
        ("sales", "service,route,Product,departure_date,D-0", ["K,A-B,First,{day},40"], "Product=cabin"),
        ("sales", "route,Leaves,departure_date,D-0", ["A-B,07:20,{day},4", "A-B,16:05,{day},4"], "Leaves=service"),
    ],
)
def test_part_of_the_series_is_not_left_out(store, kind, header, rows, answer):
    answered(store, kind, table(header, *rows).format(day="2024-03-13"), answer)
    assert len(set(store.rows("sales", "service origin destination cabin"))) == len(rows)


@pytest.mark.parametrize(
    ("column", "words"),
    [("Current Status", "CNF WL CANX CNF"), ("Outcome", "Confirmed Waitlisted Cancelled Confirmed")],
)
def test_a_status_is_not_left_out(store, column, words):
    content = table(f"{LOG},{column}", *(f"K,2024-03-13,2024-03-13,{word}" for word in words.split()))
    report = answered(store, "bookings", content, f"{column}=status")
    assert (final(store), report.ignored["waitlisted or suspended"]) == (2, 1)


def test_the_date_of_any_status_cancels_only_the_cancelled(store):
    rows = ["K,2024-03-13,2024-03-11,OK,2024-03-11", "K,2024-03-13,2024-03-11,Cancelled,2024-03-12"]
    content = table(f"{LOG},status,changed", *rows, "K,2024-03-13,2024-03-13,OK,2024-03-13")
    store.load("bookings", content, map=["changed=cancelled_date"])
    assert store.rows("sales", FINAL) == ["2", "1", "2"]
    content = table(f"{TRIP},fare,status,changed", "a,2024-03-13,5,FLOWN,2024-03-13", "b,2024-03-13,5,VOID,2024-03-12")
    store.load("trips", content, map=["changed=refunded"])
    assert store.rows("trips", "passenger_id") == ["a"]


def test_a_live_booking_with_a_date_of_cancellation_is_a_fault(store):
    rows = ["K,2024-03-13,2024-03-11,OK,2024-03-12", "K,2024-03-13,2024-03-11,OK,"]
    assert store.refusal("bookings", table(f"{LOG},status,cancelled_date", *rows)).errors[0]["row"] == 2


@pytest.mark.parametrize("position", ["passenger_no", "passenger_id"])
def test_a_position_in_the_booking_gives_way_to_a_loyalty_number(store, position):
    rows = ["1,M100,2024-03-13,5", "2,M200,2024-03-13,5", "1,M300,2024-03-14,5"]
    store.load("trips", table(f"{position},member_no,departure_date,fare", *rows))
    assert store.rows("trips", "passenger_id") == ["M100", "M200", "M300"]


@pytest.mark.parametrize(
    ("header", "rows", "answer"),
    [
        ("pax_id,PNR", ["1,AAA", "2,AAA", "1,BBB"], "pax_id=passenger_id"),
        ("pax_id,Bonus Card", ["t17,90001", "t18,90001", "t19,90002"], "Bonus Card=passenger_id"),
        ("pax_id,member_no", ["t17,90001", "t18,90001", "t19,90002"], "pax_id="),
    ],
)
def test_an_id_that_may_not_stay_with_the_person_is_asked_about(store, header, rows, answer):
    content = table(f"{header},departure_date,fare", *(f"{row},2024-03-13,5" for row in rows))
    answered(store, "trips", content, answer)
    assert len(set(store.rows("trips", "passenger_id"))) == 2


def test_money_is_not_taken_for_seats(store):
    header, rows = "departure_date,days_before,sales", ["2024-03-13,1,2000,100", "2024-03-13,0,2500,120"]
    store.load("sales", table(f"{header},passengers", *rows))
    assert final(store) == 120
    answered(store, "sales", table(f"{header},Gäste", *rows), "Gäste=cumulative_sales", "sales=cumulative_revenue")
    assert store.rows("sales", f"{FINAL} cumulative_revenue")[-1] == "120 2500.0"
    assert "looks like money" in str(store.refusal("sales", table(header, "2024-03-13,0,45000")))


def test_two_counts_that_differ_need_a_choice(store):
    answered(store, "sales", "departure_date,days_before,bookings,pax\n2024-03-13,0,80,131", "bookings=")
    assert final(store) == 131


def test_the_price_paid_prevails_over_the_list_price(store):
    rows = ["a,2024-03-13,200,150,25", "b,2024-03-13,100,98,2"]
    store.load("trips", table(f"{TRIP},price,price_paid,Discount %", *rows))
    assert store.rows("trips", "fare discount") == ["150.0 0.75", "98.0 0.98"]
    answered(store, "trips", table(f"{TRIP},fare,Net Value,x", *rows), "Net Value=fare")
    assert store.rows("trips", "fare") == ["150.0", "98.0"]


@pytest.mark.parametrize(
    ("column", "values", "answer", "stored"),
    [
        ("Discount %", ["20", "2"], "discount_off", ["0.8", "0.98"]),
        ("Discount %", ["85", "2"], "discount_percent", ["0.85", "0.02"]),
        ("discount", ["0", "10%"], "discount_off", ["1.0", "0.9"]),
        ("discount", ["85", "70"], "discount_percent", ["0.85", "0.7"]),
        ("discount_rate", ["0.6", "0.7"], "discount", ["0.6", "0.7"]),
    ],
)
def test_a_discount_that_may_be_off_or_paid_is_asked_about(store, column, values, answer, stored):
    content = table(f"{TRIP},fare,{column}", *(f"p{at},2024-03-13,5,{value}" for at, value in enumerate(values)))
    answered(store, "trips", content, f"{column}={answer}")
    assert store.rows("trips", "discount") == stored


@pytest.mark.parametrize(
    ("columns", "cells"),
    [("可售座位数,定员", ["60,100", "30,100"]), ("可售座位数", ["60", "30"]), ("可售座位数", ["100", "100"])],
)
def test_seats_left_are_not_the_capacity(store, columns, cells):
    header = f"departure_date,days_before,cumulative_sales,{columns}"
    store.load("sales", table(header, f"2024-03-13,1,40,{cells[0]}", f"2024-03-13,0,70,{cells[1]}"))
    assert store.rows("sales", "capacity") == ["100", "100"]


def test_a_capacity_that_falls_as_seats_sell_is_asked_about(store):
    rows = (f"2024-03-13,{lead},{70 - lead},{30 + lead}" for lead in range(3))
    answered(store, "sales", table("departure_date,days_before,sold,Capacity", *rows), "Capacity=seats_left")
    assert store.rows("sales", "capacity") == ["100"] * 3
    rows = (f"L,2024-03-13,2024-03-13,{left}" for left in (99, 98, 97))
    answered(store, "bookings", table(f"{LOG},capacity", *rows), "capacity=")


@pytest.mark.parametrize(
    ("column", "cells", "more"),
    [
        ("ticket_no", "T11 T11 T12 T12", []),
        ("coupon", "1 2 1 2", []),
        ("PNR", "AAA AAA BBB BBB", ["PNR=ticket_number"]),
    ],
)
def test_a_tickets_fare_on_each_coupon_is_not_added_up(store, column, cells, more):
    trips = ["a,2024-03-11,200", "a,2024-03-12,200", "a,2024-03-13,300", "a,2024-03-14,300"]
    rows = (f"{trip},{cell}" for trip, cell in zip(trips, cells.split(), strict=True))
    answered(store, "trips", table(f"{TRIP},base_fare,{column}", *rows), "base_fare=ticket_total", *more)
    assert store.rows("trips", "fare") == ["100.0", "100.0", "150.0", "150.0"]


def test_a_duration_is_not_the_time_of_departure(store):
    store.load("trips", f"{TRIP},fare,flight_time\na,2024-03-13 18:30,5,2:15")
    answered(store, "trips", f"{TRIP},fare,flight_time\nb,2024-03-13,5,11:40", "flight_time=")
    store.load("trips", f"{TRIP},fare,flight_time\nc,2024-03-13,5,21:40")
    assert store.rows("trips", "departure_time") == ["18:30:00", "-", "21:40:00"]


@pytest.mark.parametrize(("column", "cell", "field"), [("train", "G7", "service"), ("route", "G7-B", "origin")])
def test_a_value_for_every_row_never_overrules_the_file(store, column, cell, field):
    content = f"{column},departure_date,D-0\n{cell},2024-03-13,9"
    assert f"{column}=" in choices(store.refusal("sales", content, set=[f"{field}=G1"]))
    store.load("sales", content, set=[f"{field}=g7"])
    assert store.rows("sales", field) == ["G7"]


@pytest.mark.parametrize("word", ["OPEN", "A"])
def test_an_open_coupon_is_a_trip_only_until_its_date_or_once_it_is_flown(store, word):
    header, soon = f"trip_id,{TRIP},fare,status", clock.today() + timedelta(9)
    report = store.load("trips", table(header, f"1,a,2024-03-13,5,{word}", f"2,a,{soon},5,{word}"))
    assert (store.rows("trips", "trip_id"), report.ignored) == (["2"], {"not travelled": 1})
    store.load("trips", table(header, "1,a,2024-03-13,5,FLOWN"))
    assert store.rows("trips", "trip_id") == ["1", "2"]


def test_coupon_and_segment_codes(store):
    codes = "A C L I S U Z P X HX KK RR 变更到站票"
    store.load("trips", table(f"{TRIP},fare,status", *(f"{code},2024-03-13,5,{code}" for code in codes.split())))
    assert store.rows("trips", "passenger_id") == ["C", "KK", "L", "RR", "变更到站票"]


def test_c_in_a_log_may_be_confirmed_or_cancelled(store):
    content = table(f"{LOG},status", "K,2024-03-13,2024-03-13,A", "K,2024-03-13,2024-03-13,C")
    assert "status=C=refunded" in str(store.refusal("bookings", content))
    store.load("bookings", content, status=["C=refunded"])
    assert final(store) == 1


@pytest.mark.parametrize(
    ("header", "day"),
    [
        ("arrival_date_year,arrival_date_month,arrival_date_day_of_month", "2024,March,13"),
        ("Day,Month,Year", "13,3,2024"),
    ],
)
def test_a_date_in_three_columns_is_joined_and_a_lead_time_dates_the_booking(store, header, day):
    store.load("bookings", table(f"lead_time,{header}", f"2,{day}", f"0,{day}"))
    assert store.rows("sales", f"departure_date days_before {FINAL}") == [
        f"2024-03-13 {x}" for x in ("2 1", "1 1", "0 2")
    ]


def test_a_time_is_not_a_date_and_yes_or_no_is_not_a_date_of_cancellation(store):
    rows = ["2024-03-13,2024-03-13,07:20:00,No", "2024-03-13,2024-03-13,16:05:00,Yes"]
    store.load("bookings", table("booking_date,Date of Journey,Departure Time,Cancelled", *rows))
    assert final(store) == 1
    content = table("booking_date,Going on,Departure Time,Was it voided", *rows)
    assert "Going on=departure_date" in choices(store.refusal("bookings", content))
    assert "Was it voided=refunded" in choices(store.refusal("bookings", content, map=["Going on=departure_date"]))


def test_a_bare_date_beside_a_later_one_may_be_that_of_the_sale(store):
    content = table("passenger_id,Date,Going on,fare", "a,2024-03-01,2024-03-13,5")
    answered(store, "trips", content, "Going on=departure_date")
    assert store.rows("trips", "departure_date") == ["2024-03-13"]


@pytest.mark.parametrize(
    ("sent", "content", "fits"),
    [
        ("sales", table(LOG, "K,2024-03-13,2024-03-10"), "bookings"),
        ("sales", table(f"{LOG},pax", "K,2024-03-13,2024-03-10,1", "K,2024-03-13,2024-03-10,2"), "bookings"),
        ("bookings", f"{TRIP},fare\na,2024-03-13,5", "trips"),
    ],
)
def test_a_file_sent_as_the_wrong_kind_is_told_the_right_one(store, sent, content, fits):
    assert store.refusal(sent, content).remedies[0].command == f"import {fits}"


def test_two_carriers_services_with_one_number_stay_apart(store):
    for carrier, sold in [("BA", 150), ("IB", 30)]:
        content = table("Airline,Flight No,departure_date,D-0", f"{carrier},200,2024-03-13,{sold}")
        answered(store, "sales", content, "Airline=carrier")
    assert store.rows("sales", f"service {FINAL}") == ["BA200 150", "IB200 30"]


def test_departures_that_differ_only_in_their_time_stay_apart(store):
    for time, sold in [("08:00", 150), ("17:30", 30)]:
        content = table("Origin,Destination,Departure,D-0", f"York,Leeds,2024-03-13 {time},{sold}")
        answered(store, "sales", content, "Departure=departure_time")
    assert store.rows("sales", f"service {FINAL}") == ["08:00 150", "17:30 30"]


@pytest.mark.parametrize(("name", "field", "prefix"), [("route", "service", ""), ("service", "departure_time", "A-B ")])
def test_a_logs_trains_of_one_day_are_not_added_up(store, name, field, prefix):
    rows = [f"A-B,2024-03-13,2024-03-13,{time},200" for time in ("08:00", "08:00", "17:30")]
    answered(store, "bookings", table(f"{name},departure_date,booking_date,Dep Time,cap", *rows), f"Dep Time={field}")
    assert store.rows("sales", f"service {FINAL}") == [f"{prefix}08:00 2", f"{prefix}17:30 1"]


def test_a_few_rising_sales_by_date_of_sale_may_be_each_days_own(store):
    content = table(
        "train,departure_date,Sale Date,Tickets Sold", "K,2024-03-13,2024-03-12,2", "K,2024-03-13,2024-03-13,5"
    )
    answered(store, "sales", content, "Tickets Sold=cumulative_sales")
    assert final(store) == 5


def test_open_and_closed_are_not_left_out(store):
    rows = ["K,2024-03-13,1,4,OPEN", "K,2024-03-13,0,5,CLOSED"]
    answered(store, "sales", table("train,departure_date,days_out,sold,Class Status", *rows), "Class Status=closed")
    assert store.rows("sales", "closed") == ["False", "True"]


def test_days_may_count_up_to_the_departure(store):
    rows = ["K,2024-03-13,-2,50", "K,2024-03-13,-1,60", "K,2024-03-13,0,75"]
    store.load("sales", table("train,departure_date,Days To Departure,Bookings", *rows))
    assert store.rows("sales", f"days_before {FINAL}") == ["2 50", "1 60", "0 75"]


@pytest.mark.parametrize(("runs", "days"), [("SX", [4, 5, 6, 7, 8]), ("ThSuO", [7, 10])])
def test_british_days_of_operation_are_read(store, runs, days):
    store.load("timetable", table("Train,Date,Valid Until,Runs", f"R,2024-03-04,2024-03-10,{runs}"))
    assert store.rows("timetable", "departure_date") == [f"2024-03-{day:02}" for day in days]


def test_a_timetable_may_flag_its_cancellations(store):
    store.load("timetable", table("Train,Date,Cancelled", "R,2024-03-04,Y", "R,2024-03-05,N"))
    assert store.rows("timetable", "status") == ["cancelled", "scheduled"]
