"""Overrides over HTTP. Every departure sells 200, and is forecast at about that."""

from contextlib import nullcontext

import pytest

from paxcast.platform.errors import Conflict
from paxcast.revenue.forecasts.overrides import service
from paxcast.revenue.forecasts.overrides.schemas import NewOverride
from paxcast.revenue.forecasts.schemas import TrainForecasts
from tests.app.steady import changed, curves, day, leaving, store
from tests.conftest import new_database, run_job


@pytest.fixture
def database_url(migrated_url, tmp_path):
    with new_database(tmp_path, like=migrated_url) as url:
        yield url


@pytest.fixture(autouse=True)
def sales(db):
    store(db, curves("G1", "G2"))


def override(client, status=201, headers=None, **changes):
    body = {"service": "g1", "departure_date": str(day(5)), "override": 260, "reason": "春运"} | changes
    answer = client.post("/v1/overrides", json=body, headers=headers)
    assert answer.status_code == status, answer.text
    return answer.json()


def served(client, **query):
    rows = client.get("/v1/forecasts", params=query).json()["results"]
    overridden = [row for row in rows if row["override"] is not None]
    return [(row["service"], row["departure_date"], round(row["forecast"], -1), row["override"]) for row in overridden]


def states(client, **query):
    return [made["state"] for made in client.get("/v1/overrides", params=query).json()["results"]]


def test_both_figures_are_served_and_outlast_retraining(client, db):
    assert served(client) == []
    assert override(client)["author"] == "configured admin key"
    assert served(client) == [("G1", "2025-07-05", 200, 260)]
    assert run_job(db, TrainForecasts()).status == "succeeded"
    assert served(client) == [("G1", "2025-07-05", 200, 260)]
    assert served(client, as_of=str(day(-1))) == []


def test_an_override_lapses_with_the_sales_of_its_last_day(client, db):
    override(client, expires_on=str(day(2)))
    store(db, curves("G1", "G2", until=1))
    assert (len(served(client)), states(client)) == (1, ["in_force"])
    store(db, curves("G1", "G2", until=2))
    assert (served(client), states(client)) == ([], ["expired"])


def test_replacing_and_withdrawing(client):
    override(client)
    second = override(client, override=0)
    assert (served(client), states(client)) == ([("G1", "2025-07-05", 200, 0)], ["in_force", "replaced"])
    assert client.delete(f"/v1/overrides/{second['id']}").json()["state"] == "withdrawn"
    assert served(client) == []
    assert client.delete("/v1/overrides/99").status_code == 404


def test_a_colleagues_override_is_not_replaced_or_withdrawn_unseen(client):
    first = override(client, replaces=0)
    refusal = override(client, 409, override=300, replaces=0)
    assert "configured admin key has meanwhile overridden this departure with 260: 春运" in refusal["detail"]
    override(client, override=300, replaces=int(refusal["remedies"][0]["value"]))
    assert client.delete(f"/v1/overrides/{first['id']}").status_code == 409
    assert served(client) == [("G1", "2025-07-05", 200, 300)]


def test_a_past_day_has_the_overrides_that_were_in_force_then(client, db):
    override(client, override=210)
    withdrawn = override(client, departure_date=str(day(6)), override=220)
    store(db, curves("G1", "G2", until=1))
    override(client, override=230)
    client.delete(f"/v1/overrides/{withdrawn['id']}")

    assert [row[-1] for row in served(client, as_of=str(day(0)))] == [210, 220]
    assert [row[-1] for row in served(client)] == [230]
    assert states(client, as_of=str(day(0))) == ["in_force", "in_force"]
    assert states(client) == states(client, as_of=str(day(3))) == ["in_force", "withdrawn", "replaced"]


def test_each_author_is_scored_on_what_was_in_force_at_departure(client, db):
    desk = {
        "Authorization": "Bearer " + client.post("/v1/admin/keys", json={"name": "Desk", "role": "write"}).json()["key"]
    }
    override(client, override=999)  # replaced
    right = override(client, override=260)
    override(client, departure_date=str(day(3)), override=999, expires_on=str(day(2)))  # lapsed
    override(client, departure_date=str(day(9)))  # still open
    wrong = override(client, headers=desk, departure_date=str(day(4)), override=170)
    model = client.get("/v1/forecasts", params={"service": "G1", "departure_date": day(2)}).json()["results"][0]
    override(client, headers=desk, departure_date=str(day(2)), override=round(model["forecast"]))
    later = curves("G1", "G2", until=5)
    store(db, changed(later, leaving(5) & (later["days_before"] == 0), 250))

    answer = client.get("/v1/overrides").json()
    assert states(client) == ["departed", "departed", "in_force", "expired", "departed", "replaced"]
    assert [answer["results"][1][name] for name in ("id", "actual", "override_error")] == [wrong["id"], 200, -30]
    counts = [(card["scored"], card["override_closer"], card["ties"]) for card in answer["by_author"]]
    assert (counts, answer["scorecard"]["scored"]) == ([(2, 0, 1), (1, 1, 0)], 3)
    admin = answer["by_author"][1]
    assert (admin["override_wape"], admin["forecast_wape"]) == pytest.approx((10 / 250, 1 - right["forecast"] / 250))
    assert client.delete(f"/v1/overrides/{right['id']}").status_code == 409
    assert client.get("/v1/overrides", params={"service": "G2"}).json()["total"] == 0


def test_a_doubled_snapshot_is_no_final(client, db):
    override(client)
    later = curves("G1", "G2", until=7)
    store(db, changed(later, later["seen"] == 5, later["cumulative_sales"] * 2))
    answer = client.get("/v1/overrides").json()
    assert (answer["results"][0]["state"], answer["results"][0]["actual"]) == ("departed", None)
    assert answer["scorecard"]["scored"] == 0


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ({"service": None}, 422, "2 series match. Name the service of one."),
        ({"service": "G9"}, 404, "G9"),
        ({"departure_date": "2025-06-30"}, 404, "No such departure"),
        ({"expires_on": "2025-06-30"}, 422, "must be after 2025-06-30"),
        ({"reason": " "}, 422, "reason"),
        ({"override": -1}, 422, "override"),
    ],
)
def test_refusals_name_the_cause(client, changes, status, words):
    assert words in override(client, status, **changes)["detail"]
    assert states(client) == []


def test_overrides_apply_again_when_a_deleted_series_is_imported_again(client, db):
    override(client)
    assert client.delete("/v1/sales", params={"service": "G1"}).is_success
    store(db, curves("G1"))
    assert served(client) == [("G1", "2025-07-05", 200, 260)]


@pytest.mark.parametrize(
    ("figure", "words"),
    [(25_000, "more than the 600 seats"), (15, "fewer than the 150 tickets sold"), (550, "far from the"), (260, None)],
)
def test_a_doubtful_figure_is_questioned(db, figure, words):
    store(db, curves("G1", capacity=600))
    wanted = NewOverride(service="G1", departure_date=day(5), override=figure, reason="A match")
    with pytest.raises(Conflict, match=words) if words else nullcontext():
        service.create(db, wanted, question=True)
    assert service.create(db, wanted).override == figure


def test_the_command_line_sets_lists_and_withdraws(cli):
    departure = ["--service", "G1", "--date", day(5), "--reason", "Cup final"]
    assert "Save it all the same: --confirm." in cli("overrides", "set", 2600, *departure, fails=True).stderr
    assert "in_force" in cli("overrides", "set", 2600, *departure, "--confirm").stdout
    cli("overrides", "withdraw", 1)
    assert "withdrawn command line Cup final" in " ".join(cli("overrides", "list").stdout.split())
