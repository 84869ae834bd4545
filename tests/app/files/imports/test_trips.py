import pytest

PLAIN = "passenger_id,departure_date,fare\n"
WITH_IDS = "trip_id,passenger_id,departure_date,fare,status\n"
TICKETS = "ticket_number,coupon,passenger_id,departure_date,ticket_total,status\n"


def test_a_coupon_file(store):
    report = store.load(
        "trips",
        """
        FrequentFlyerNo|FltDate|DepTime|Orig|Dest|Cabin|BaseFareAmt|Discount|DOB|CouponStatus|PaxName
        012|15MAR24|0705|HGH|CTU|Coach|1,310.00|85%|02JUN58|FLOWN|TEST/A
        012|18MAR24|2145|CTU|HGH|Coach|-900.00|70%|02JUN58|REFUNDED|TEST/A
        12|16MAR24|605|HGH|PEK|Y|980.50|100%|09JAN03|FLOWN|TEST/B
        |16MAR24|605|HGH|PEK|Y|980.50|100%||FLOWN|TEST/C
        """,
    )
    assert store.rows("trips", "passenger_id departure_date departure_time cabin fare discount birth_year") == [
        "012 2024-03-15 07:05:00 economy 1310.0 0.85 1958",
        "12 2024-03-16 06:05:00 Y 980.5 1.0 2003",
    ]
    assert (report.ignored, report.unused_columns) == ({"refunded or void": 1, "no passenger id": 1}, ["PaxName"])


@pytest.mark.parametrize(("second", "times"), [("00:00", ["-", "-"]), ("09:12", ["-", "09:12:00"])])
def test_midnight_in_a_date_is_no_time_whatever_the_other_rows_have(store, second, times):
    store.load("trips", f"{PLAIN}a,2024-03-13 00:00:00,1\nb,2024-03-13 {second}:00,1")
    assert store.rows("trips", "departure_time") == times


def test_identical_rows_are_separate_trips_and_overlap_adds_nothing(store):
    store.load("trips", f"{PLAIN}a,2024-03-13,10\na,2024-03-13,10\na,2024-03-13,25")
    report = store.load("trips", f"{PLAIN}a,2024-03-13,25\na,2024-03-13,10\na,2024-03-14,30")
    assert (report.new, report.changed, report.unchanged) == (1, 0, 2)
    assert store.rows("trips", "fare") == ["10.0", "10.0", "25.0", "30.0"]


def test_a_later_file_corrects_moves_and_refunds_by_trip_id(store):
    store.load("trips", f"{WITH_IDS}1,a,2024-03-13,10,\n2,a,2024-03-14,20,\n3,b,2024-03-15,30,")
    assert store.load("trips", f"{WITH_IDS}1,a,2024-03-12,11,\n2,c,2024-03-14,20,").changed == 2
    assert store.load("trips", "trip_id,status\n3,void\n9,void").removed == 1
    assert store.rows("trips", "trip_id passenger_id departure_date fare") == [
        "1 a 2024-03-12 11.0",
        "2 c 2024-03-14 20.0",
    ]


def test_a_refund_without_an_id_finds_its_trip(store):
    store.load("trips", f"{PLAIN}a,2024-03-13,10\na,2024-03-14,20")
    store.load("trips", "passenger_id,departure_date,fare,refund_date\na,2024-03-13,10,2024-03-12")
    assert store.rows("trips", "fare") == ["20.0"]


def test_within_a_file_a_refund_prevails_and_other_repeats_must_agree(store):
    store.load("trips", f"{WITH_IDS}1,a,2024-03-13,-10,refund\n1,a,2024-03-13,10,sale\n" + "2,a,2024-03-14,20,\n" * 2)
    assert store.rows("trips", "trip_id") == ["2"]
    refusal = store.refusal("trips", f"{WITH_IDS}5,a,2024-03-13,10,\n5,b,2024-03-13,10,")
    assert [fault["row"] for fault in refusal.errors] == [2, 3]


def test_an_unknown_status_is_not_guessed(store):
    content = f"{WITH_IDS}1,a,2024-03-13,10,Q\n2,a,2024-03-13,10,W"
    assert "status=" in str(store.refusal("trips", content))
    assert store.load("trips", content, status=["q=refunded", "W=travelled"]).new == 1


@pytest.mark.parametrize("second", ["900", "", "0"])
def test_coupons_share_their_tickets_total(store, second):
    rows = (
        f"77,1,a,2024-03-13,900,F\n78,1,a,2024-03-14,50,F\n77,2,a,2024-03-15,{second},F\n77,3,a,2024-03-16,{second},R"
    )
    store.load("trips", TICKETS + rows)
    assert store.rows("trips", "trip_id fare") == ["77/1 300.0", "78/1 50.0", "77/2 300.0"]


@pytest.mark.parametrize(
    ("fares", "stored"),
    [((600, 300), ["600.0", "300.0"]), ((1200, 800), ["600.0", "400.0"]), ((900, 900), ["450.0", "450.0"])],
)
def test_coupons_own_fares_stand_unless_they_exceed_the_total(store, fares, stored):
    rows = "".join(f"77,a,2024-03-1{day},{fare},1000\n" for day, fare in enumerate(fares))
    store.load("trips", f"ticket_no,passenger_id,departure_date,fare,ticket_total\n{rows}")
    assert store.rows("trips", "fare") == stored


def test_a_total_that_differs_within_a_ticket_is_refused(store):
    assert "ticket_total=fare" in str(store.refusal("trips", f"{TICKETS}77,1,a,2024-03-13,9,F\n77,2,a,2024-03-14,8,F"))


def test_currencies_are_never_mixed(store):
    assert "currency" in str(store.refusal("trips", f"{PLAIN}a,2024-03-13,€10\nb,2024-03-13,£10"))
    store.load("trips", f"{PLAIN}a,2024-03-13,¥10", set=["currency=RMB"])
    assert "stored ones are in CNY" in str(store.refusal("trips", f"{PLAIN}b,2024-03-13,10 EUR"))
    assert store.load("trips", f"{PLAIN}b,2024-03-13,¥10").new == 1


def test_a_sign_alone_settles_the_currency_until_trips_are_deleted(store, client):
    store.load("trips", f"{PLAIN}a,2024-03-12,10")
    store.load("trips", f"{PLAIN}a,2024-03-13,€10")
    assert "stored ones are in EUR" in str(store.refusal("trips", f"{PLAIN}b,2024-03-13,£10"))
    client.delete("/v1/trips?departure_from=2024-03-13").raise_for_status()
    assert store.load("trips", f"{PLAIN}b,2024-03-13,£10").new == 1


def test_long_ids_that_all_end_in_zeros_were_rounded(store):
    rows = "330106199001011000,2024-03-13,10\n330106198505052000,2024-03-13,10\n"
    assert "rounded" in str(store.refusal("trips", PLAIN + rows))
    assert store.load("trips", f"{PLAIN}{rows}330106197707073456,2024-03-13,10").new == 3


def test_a_total_is_shared_among_coupons_that_come_in_separate_files(store):
    store.load("trips", f"{TICKETS}77,1,a,2024-03-13,900,F")
    store.load("trips", f"{TICKETS}77,2,a,2024-03-20,900,F")
    assert store.rows("trips", "fare") == ["450.0", "450.0"]
