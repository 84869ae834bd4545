"""An analyst's day through two API processes, as a proxy would spread it, and on past midnight."""

from datetime import timedelta

import httpx2
import polars as pl

from paxcast_models.simulation import simulate_sales
from paxcast_models.simulation.world import END
from tests.conftest import ADMIN_KEY
from tests.trials.conftest import CSV, JOBS, until

TOMORROW = END + timedelta(1)
WITH_DATE_FROM_FILE = """
import datetime, os, pathlib
from paxcast.platform import clock
clock.today = lambda: datetime.date.fromisoformat(pathlib.Path(os.environ["TODAY"]).read_text())
from paxcast.entry.cli import main
main()
"""


def agreed(apis, route, **params):
    one, other = (http.get(route, params=params).raise_for_status().json() for http in apis)
    assert one == other
    return one


def test_acknowledgements_overrides_and_issued_forecasts_are_shared_and_follow_the_date(deployment, tmp_path):
    today = tmp_path / "today"

    def set_date(day):
        (tmp_path / "next").write_text(str(day))
        (tmp_path / "next").replace(today)

    set_date(END)
    deployment.python, deployment.environment = ["-c", WITH_DATE_FROM_FILE], {"TODAY": str(today)}
    deployment.start("worker")
    first, second = apis = deployment.api().http, deployment.api().http

    def is_issued(day):
        jobs = first.get(JOBS).json()["results"]
        return all(job["finished_at"] for job in jobs) and any(
            job["kind"] == "score-issued-forecasts" and (job["result"] or {}).get("as_of") == str(day) for job in jobs
        )

    # A feed from further east has tomorrow's snapshot already. Nothing is written after it.
    observed = pl.col("departure_date") - pl.duration(days=pl.col("days_before"))
    ahead = simulate_sales(series=6, days=30, end=TOMORROW).filter(observed == TOMORROW)
    first.post("/v1/sales", content=ahead.write_csv(), headers=CSV).raise_for_status()
    until(lambda: is_issued(END))

    alert = agreed(apis, "/v1/alerts")["results"][0]
    first.put(f"/v1/alerts/{alert['id']}/acknowledgement").raise_for_status()
    assert [seen["id"] for seen in agreed(apis, "/v1/alerts", acknowledged=True)["results"]] == [alert["id"]]

    series = {"service": "SIM101", "cabin": "economy"}
    for http, days, expiry in ((first, 10, TOMORROW), (second, 11, None)):
        override = {"departure_date": str(END + timedelta(days)), "override": 100 + days, "reason": "A fair"}
        http.post("/v1/overrides", json=series | override | {"expires_on": expiry and str(expiry)}).raise_for_status()

    def as_of_and_overrides():
        answer = agreed(apis, "/v1/forecasts", **series)
        return answer["as_of"], [row["override"] for row in answer["results"] if row["override"]]

    def scored():
        return sum(lead["forecasts"] for lead in agreed(apis, "/v1/issued-forecasts")["by_lead"])

    assert (as_of_and_overrides(), scored()) == ((str(END), [110, 111]), 0)
    set_date(TOMORROW)
    assert as_of_and_overrides() == (str(TOMORROW), [111])
    until(lambda: is_issued(TOMORROW))
    assert scored() == ahead.filter(days_before=0).height
    listed = agreed(apis, "/v1/alerts")
    assert (listed["as_of"], alert["id"] in [each["id"] for each in listed["results"]]) == (str(TOMORROW), False)


def test_behind_a_proxy_the_cookie_is_secure_and_any_process_accepts_it(deployment):
    first, second = (deployment.api().http.base_url for _ in range(2))

    def sign_in(**headers):
        answer = httpx2.post(first.join("/console/sign-in"), data={"key": ADMIN_KEY}, headers=headers, timeout=120)
        return answer.headers["set-cookie"], answer.headers["location"]

    assert "secure" not in sign_in()[0].lower().split("; ")
    proxied = {"Host": "paxcast.example", "X-Forwarded-Proto": "https"}
    cookie, location = sign_in(**proxied)
    assert ("secure" in cookie.lower().split("; "), location) == (True, "/console")
    page = httpx2.get(second.join(location), headers=proxied | {"Cookie": cookie.partition(";")[0]}, timeout=120)
    assert (page.status_code, "Sign out" in page.text) == (200, True)
