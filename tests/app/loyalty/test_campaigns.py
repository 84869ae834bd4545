from datetime import timedelta

import polars as pl
import pytest

from paxcast_models.simulation.world import END
from tests.app.loyalty.conftest import TRIPS, listed, prospects, store


def create(client, **options):
    return client.post("/v1/campaigns", json={"name": "a/b 春"} | options).raise_for_status().json()


def members(client):
    return client.get("/v1/campaigns/a%2Fb 春/members?limit=1000").raise_for_status().json()["results"]


def report(client):
    return client.get("/v1/campaigns/a%2Fb 春/report").raise_for_status().json()


def travel_again(db, days):
    """Last year's trips happen once more, up to `days` after the campaign."""
    again = TRIPS.with_columns(pl.col("departure_date", "booking_date") + timedelta(365))
    store(db, again.filter(pl.col("departure_date").is_between(END + timedelta(1), END + timedelta(days))))


@pytest.mark.parametrize(("top", "control"), [(500, 50), (20, 2)])
def test_the_control_group_is_exactly_the_share_in_a_preview_and_when_kept(client, top, control):
    preview = prospects(client, top=top, control_share=0.1, campaign="a/b 春")["results"]
    campaign = create(client, top=top)
    assert (campaign["contact"], campaign["control"]) == (top - control, control)
    assert members(client) == preview
    assert client.post("/v1/campaigns", json={"name": campaign["name"]}).status_code == 409
    assert client.get("/v1/campaigns").json()["results"] == [campaign]


def test_a_year_later_the_same_campaign_gives_the_same_people(client, command, db, tmp_path):
    asked = "prospects", "--top", 100, "--control-share", 0.1, "--campaign", "spring", "--out"
    command(*asked, "first.csv")
    travel_again(db, 200)
    command(*asked, "second.csv")
    command("campaigns", "members", "spring", "--out", "third.csv")
    assert len({(tmp_path / f"{name}.csv").read_text() for name in ("first", "second", "third")}) == 1
    groups = dict(pl.read_csv(tmp_path / "first.csv").select("passenger_id", "group").rows())
    assert listed(client, campaign="spring") == list(groups) != listed(client, top=100)

    wider = prospects(client, top=600, control_share=0.1, campaign="spring")["results"]
    assert {row["group"] == groups[row["passenger_id"]] for row in wider if row["passenger_id"] in groups} == {True}


def test_a_member_who_opts_out_leaves_the_list_but_not_the_report(client):
    create(client, top=50)
    first, *others = members(client)
    client.post("/v1/opt-outs", json={"passenger_ids": [first["passenger_id"]]})
    assert members(client) == others
    assert sum(group["passengers"] for group in report(client)["groups"]) == 50


def test_the_report_is_too_early_then_within_chance_then_finds_a_planted_effect(client, command, db):
    create(client, top=600, control_share=0.4)
    assert (report(client)["verdict"], report(client)["spend"]) == ("too_early", None)
    travel_again(db, 100)
    early = report(client)
    assert (early["verdict"], early["days"], early["groups"][0]["actual_share"]) == ("too_early", 100, None)

    travel_again(db, 365)
    done, listed_members = report(client), pl.DataFrame(members(client))
    assert (done["verdict"], done["complete"]) == ("within_chance", True)
    for group in done["groups"]:
        own = listed_members.filter(group=group["group"])
        assert (group["spend"], group["predicted_share"]) == pytest.approx(
            (own["spend"].mean(), own["probability"].mean())
        )
        assert group["actual_share"] == 0  # they were low value on just these trips

    contacted = listed_members.filter(group="contact")
    store(
        db,
        contacted.select(
            "passenger_id", departure_date=END + timedelta(50), fare=700.0, trip_id="passenger_id", service=pl.lit("X")
        ),
    )
    found = report(client)
    assert found["verdict"] == "higher"
    assert (found["spend"]["difference"], found["trips"]["difference"]) == pytest.approx((700, 1), rel=0.1)
    assert "more than chance" in command("campaigns", "report", "a/b 春")


def test_without_a_control_group_the_report_claims_nothing(client, command, db):
    assert "0 in control" in command("campaigns", "create", "a/b 春", "--list", "keep", "--control-share", 0)
    travel_again(db, 60)
    assert report(client)["verdict"] == "no_control"
    assert client.delete("/v1/campaigns/a%2Fb 春").status_code == 204
    assert client.get("/v1/campaigns/a%2Fb 春/report").status_code == 404


def test_an_empty_list_is_not_kept(client):
    assert client.post("/v1/campaigns", json={"name": "none", "min_trips": 999}).status_code == 422
