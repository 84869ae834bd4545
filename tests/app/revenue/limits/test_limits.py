import io
import re
from datetime import timedelta

import polars as pl
import pytest
from sqlalchemy import text

from paxcast.platform.store.database import open_database
from paxcast.revenue.limits.schemas import BookingLimitPage, RefreshLimits
from paxcast_models.simulation import simulate_trains
from paxcast_models.simulation.world import END
from tests.conftest import admin_client, new_database, run_job

SHAPE = {"trains": 1, "days": 60, "lead": 10, "seats": 80, "load": 1.5, "country": None}
TRAIN = simulate_trains(stops=3, fare_classes=2, **SHAPE)
LADDER = simulate_trains(stops=2, fare_classes=3, frat5=2, first_number=301, **SHAPE)
DAY = str(END + timedelta(6))
DEPARTURE = {"service": "SIM201", "departure_date": DAY}
FIRST, MIDDLE, LAST = TRAIN.timetable["stops"][0].split(">")


def send(client, kind, rows):
    answer = client.post(f"/v1/{kind}", content=rows.write_csv())
    assert answer.is_success, answer.text


def get(client, path="booking-limits", **params):
    answer = client.get(f"/v1/{path}", params=params)
    assert answer.is_success, answer.text
    return pl.DataFrame(answer.json()["results"], infer_schema_length=None)


@pytest.fixture(scope="module")
def filled_url(migrated_url, tmp_path_factory):
    with new_database(tmp_path_factory.mktemp("limits"), like=migrated_url) as url:
        with open_database(url) as db, admin_client(db) as client:
            send(client, "timetable", pl.concat([TRAIN.timetable, LADDER.timetable.with_columns(frat5=None)]))
            send(client, "sales", pl.concat([TRAIN.sales, LADDER.sales]))
            assert run_job(db, RefreshLimits()).status == "succeeded"
        yield url


@pytest.fixture
def database_url(filled_url, tmp_path):
    with new_database(tmp_path, like=filled_url) as url:
        yield url


@pytest.mark.parametrize("method", ["auto", "emsr-b"])
def test_every_product_has_a_limit_and_a_reason_with_figures(client, method):
    page = BookingLimitPage(**client.get("/v1/booking-limits", params={"limit": 7, "method": method}).json())
    assert (page.as_of, page.total, page.next_offset, len(page.results)) == (END, 90, 7, 7)
    rows = get(client, service="sim201", method=method)
    assert rows["seats_available"].count() == 60
    assert {"limited", "closed"} <= set(rows["status"])
    assert rows["reason"].str.contains(r"\d").all()
    row = rows.filter(status="limited", fare_class="B", origin=FIRST, destination=MIDDLE).row(0, named=True)
    kept = row["seats_left"] - row["seats_available"]
    assert re.match(rf"Keeps {kept} seats on {FIRST}-{MIDDLE} for \d+ expected passengers paying \d+ or", row["reason"])


def test_the_report_holds_what_the_api_answers(client, db):
    rows = get(client).sort("series_id", "departure_date")
    with db.read() as conn:
        stored = conn.execute(text("SELECT * FROM report_booking_limits ORDER BY series_id, departure_date"))
        stored = pl.DataFrame([dict(row) for row in stored.mappings()], infer_schema_length=None)
    assert stored.cast({"departure_date": pl.String}).select(rows.columns).rows() == rows.rows()
    assert set(stored["as_of"].cast(pl.String)) == {str(END)}


def test_a_journey_costs_the_bid_prices_of_its_legs_in_every_table(client):
    legs = get(client, "booking-limits/bid-prices", origin=FIRST, destination=MIDDLE, **DEPARTURE)
    assert legs["origin", "destination"].rows() == [(FIRST, MIDDLE), (MIDDLE, LAST)]
    assert legs["bid_prices"].list.len().equals(legs["seats_left"])
    assert legs["bid_prices"].list.last().to_list() == pytest.approx(legs["bid_price"].to_list(), abs=0.011)
    assert get(client, "legs", **DEPARTURE)["bid_price"].equals(legs["bid_price"])
    through = get(client, origin=FIRST, destination=LAST, **DEPARTURE)["bid_price"]
    assert through.to_list() == pytest.approx([legs["bid_price"].sum()] * 2)
    file = client.get("/v1/booking-limits/export", params={"table": "bid-prices", **DEPARTURE})
    by_seats = pl.read_csv(io.BytesIO(file.content)).filter(position=1).sort("seats_left")
    assert by_seats["bid_price"].to_list() == legs["bid_prices"][1].to_list()


def test_departures_are_listed_by_gain_and_reviewed_after_they_leave(client):
    ranked = get(client, "booking-limits/departures")
    assert ranked["service"].to_list() == ["SIM201"] * 10 + ["SIM301"] * 10
    assert ranked["expected_gain"][:10].is_sorted(descending=True)
    assert ranked["expected_gain"][0] > 0
    assert re.match(r"\w+-\w+ B\. (Closed|Keeps)", ranked["reason"][0])
    reviewed = get(client, "booking-limits/review", service="SIM201")
    truth = TRAIN.truth.filter(pl.col("departure_date") <= END)
    assert reviewed.height == 60
    assert reviewed["turned_away"].sum() == pytest.approx((truth["demand"] - truth["final_sales"]).sum(), rel=0.25)


def test_capacity_snapshots_and_overrides_count_at_once(client):
    def cheapest():
        return get(client, origin=FIRST, destination=MIDDLE, fare_class="B", **DEPARTURE).row(0, named=True)

    before = cheapest()
    send(client, "timetable", TRAIN.timetable.filter(departure_date=END + timedelta(6)).with_columns(capacity=200))
    larger = cheapest()
    assert larger["seats_left"] == before["seats_left"] + 120
    assert larger["seats_available"] > before["seats_available"] + 50

    dear = {"origin": FIRST, "destination": MIDDLE, "cabin": "economy", "fare_class": "Y", **DEPARTURE}
    answer = client.post("/v1/overrides", json={**dear, "override": 90, "reason": "A trade fair"})
    assert answer.is_success, answer.text
    assert cheapest()["seats_available"] < larger["seats_available"] - 40

    tonight = TRAIN.sales.filter(departure_date=END + timedelta(6), days_before=6, origin=FIRST, fare_class="B")
    send(client, "sales", tonight.with_columns(pl.col("cumulative_sales") + 2))
    assert cheapest()["seats_left"] == larger["seats_left"] - 4


def test_a_ladder_gets_limits_only_with_its_frat5(client):
    rows = get(client, service="SIM301")
    assert rows["seats_available"].count() == 0
    assert rows["reason"].str.contains("frat5").all()
    send(client, "timetable", LADDER.timetable)
    rows = get(client, service="SIM301", fare_class="M")
    assert (rows["marginal_revenue"] < rows["fare"]).all()
    assert rows["seats_available"].count() == 10


def test_a_service_that_is_missing_from_the_feed_gets_no_limits(client):
    send(client, "sales", type(LADDER)(LADDER.ledgers, END + timedelta(1)).sales)
    assert set(get(client, service="SIM201")["reason"]) == {
        "No limit: the feed is stale. This departure's sales are up to 1 day old."
    }
    assert get(client, service="SIM201", as_of=str(END))["seats_available"].count() == 60


def test_nothing_to_show_and_no_such_series(client):
    for path in "", "/departures", "/bid-prices", "/review":
        assert get(client, f"booking-limits{path}", departure_date="2001-01-01").is_empty()
        assert get(client, f"booking-limits{path}", as_of="2001-01-01").is_empty()
        assert client.get(f"/v1/booking-limits{path}", params={"service": "SIM2O1"}).status_code == 404


def test_the_command_writes_the_limits(cli, client, tmp_path):
    assert "30 have no limit" in cli("limits", "--out", "limits.csv").stdout
    assert pl.read_csv(tmp_path / "limits.csv")["seats_available"].equals(get(client)["seats_available"])
