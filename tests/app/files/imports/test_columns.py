"""Finding columns, and deciding their date order and decimal mark."""

import pytest

from paxcast.files.imports import profiles
from paxcast.files.imports.formats import delimited

SALES = "service origin destination cabin departure_date days_before cumulative_sales"


def by_day(*days):
    return "departure_date;days_before;cumulative_sales\n" + "".join(f"{day};0;10\n" for day in days)


def by_fare(*fares, separator=";"):
    rows = [("passenger_id", "departure_date", "fare"), *((at, "2024-03-13", fare) for at, fare in enumerate(fares))]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    "header",
    [
        "FLT_NO,ORIG,DEST,CABIN,DEP_DT,DAYS_PRIOR,SOLD",
        "车次,发站,到站,席别,发车日期,提前天数,累计售票量（张）",
        " Train No. ,From,To,Seat Class,departureDate,Days-Before,Cum. Bookings",
        "车次 Train,发站 From,到站 To,席别 Class,发车日期 Date,提前天数 Days out,累计售票量 Sold",
    ],
)
def test_usual_names_are_found(store, header):
    store.load("sales", f"{header}\nG7,A,B,二等座,2024-03-13,1,980".encode())
    assert store.rows("sales", SALES) == ["G7 A B 二等座 2024-03-13 1 980"]


@pytest.mark.parametrize("route", ["DXB-LHR", "DXB/LHR", "DXBLHR", "DXB → LHR"])
def test_a_route_is_split(store, route):
    store.load("sales", f"Origin_Destination,departure_date,D-0\n{route},2024-03-13,9")
    assert store.rows("sales", "origin destination") == ["DXB LHR"]


def test_a_mapping_and_a_constant_can_be_saved_and_added_to(store):
    content = "Tag,Vorlauf,Stand,cabin\n03/04/2024,1,980,x"
    assert "map=" in str(store.refusal("sales", content))
    mapping = ["Tag=departure_date", "#2=days_before", "stand=cumulative_sales", "cabin="]
    store.load("sales", content, map=mapping, set=["service=G7"], date_order="day-first", save_profile="weekly")
    store.load("sales", content, profile="weekly", set=["service=G9"])
    assert store.refusal("sales", content, save_profile="weekly", dry_run=True).status == 409
    store.load("sales", content, profile="weekly", set=["service=G9"], save_profile="weekly")
    assert store.rows("sales", SALES) == ["G7 - - - 2024-04-03 1 980", "G9 - - - 2024-04-03 1 980"]
    with store.db.write() as conn:
        profiles.remove(conn, "weekly")
    assert store.refusal("sales", content, profile="weekly").status == 404


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("departure_date,D-0,D-0\n2024-03-13,1,2", {}, "either could be"),
        ("departure_date,days_before,sold,Sold\n2024-03-13,0,1,2", {}, "either could be"),
        ("departure_date,days_before,Sold ('000)\n2024-03-13,0,1", {}, "No column was found for cumulative_sales"),
        (by_day("2024-03-13"), {"map": ["Zug=service"]}, "The mapping names “Zug”"),
        (by_day("2024-03-13"), {"set": ["train=G7"]}, "no field “train”"),
        ("2024-03-13,0,1\n2024-03-14,0,1", {"map": ["#1=departure_date"]}, "no row of column names"),
    ],
)
def test_a_doubtful_layout_is_refused(store, content, options, cause):
    assert cause in str(store.refusal("sales", content, **options))


@pytest.mark.parametrize("column", ["annulled_on", "adults", "TrainRef"])
def test_an_unknown_column_that_may_matter_must_be_mapped_or_left_out(store, column):
    content = f"departure_date,booking_date,{column},refundable\n2024-03-13,2024-03-13,2,Y"
    assert f"Column “{column}” may hold" in str(store.refusal("bookings", content))
    assert store.load("bookings", content, map=[f"{column}="]).new == 1


@pytest.mark.parametrize(
    ("kind", "content"),
    [("sales", "departure_date,days_before,sold\n2024-03-13,1,"), ("trips", "pax_id,date,fare\n,2024-03-13,1")],
)
def test_a_required_column_that_is_wholly_empty_is_refused(store, kind, content):
    assert "No row has" in str(store.refusal(kind, content))


def test_one_date_decides_the_order_of_its_whole_column(store, monkeypatch):
    monkeypatch.setattr(delimited, "CELLS_PER_BLOCK", 16)  # the deciding date comes blocks later
    report = store.load("sales", by_day(*(f"3/{day}/2024" for day in range(5, 14))))
    assert store.rows("sales", "departure_date") == [f"2024-03-{day:02}" for day in range(5, 14)]
    assert (report.rows, report.formats["departure_date"]) == (9, "month-first")


def test_another_column_can_decide_the_order(store):
    store.load("sales", "departure_date,snapshot_date,sold\n3/4/2024,2/28/2024,10")
    assert store.rows("sales", "departure_date days_before") == ["2024-03-04 5"]


@pytest.mark.parametrize(
    ("days", "order", "first"),
    [
        (["03/04/2024", "04/04/2024"], "month-first", "2024-03-04"),
        (["24/03/13", "24/03/14"], "year-first", "2024-03-13"),
    ],
)
def test_dates_that_fit_two_orders_need_the_option(store, days, order, first):
    assert "date_order=" in str(store.refusal("sales", by_day(*days)))
    store.load("sales", by_day(*days), date_order=order)
    assert store.rows("sales", "departure_date")[0] == first


def test_time_zones_are_not_converted_and_dates_shifted_by_one_are_refused(store):
    assert "a day early" in str(
        store.refusal("sales", by_day("2024-01-12T19:00:00-05:00", "2024-07-12T20:00:00-04:00"))
    )
    assert store.load("sales", by_day("2024-01-12T19:00:00-05:00", "2024-07-12T16:00:00Z")).notes
    assert store.rows("sales", "departure_date") == ["2024-01-12", "2024-07-12"]


def test_mixed_orders_are_not_skipped_into_a_guess(store):
    content = by_day("13/03/2024", "14/03/2024", "03/15/2024", "03/04/2024")
    assert "row 4" in str(store.refusal("sales", content))
    assert "mixes" in str(store.refusal("sales", content, skip_bad_rows=True))


@pytest.mark.parametrize(
    ("content", "fare"),
    [
        (by_fare("1.054", "99,50"), 1054),
        (by_fare("1.054", "99.50"), 1.054),
        (by_fare("¥1,054", "¥640"), 1054),
        (by_fare('"1,054"', "640", separator=","), 1054),
        (by_fare("12.500", "8.250", separator=","), 12.5),
    ],
)
def test_the_decimal_mark_comes_from_the_file(store, content, fare):
    store.load("trips", content)
    assert store.frame("trips")["fare"][0] == fare


@pytest.mark.parametrize("content", [by_fare("1.054", "640"), by_fare("1,054"), by_fare("1.054", "640", separator=",")])
def test_a_fare_that_fits_two_marks_needs_the_option(store, content):
    message = str(store.refusal("trips", content))
    assert "row 2, column fare" in message
    assert "decimal=" in message
    assert store.load("trips", content, decimal="comma").new


def test_a_count_with_three_zeros_is_thousands(store):
    store.load("sales", "departure_date;D-1;D-0\n2024-03-13;980;1.000")
    assert store.rows("sales", "cumulative_sales") == ["980", "1000"]
