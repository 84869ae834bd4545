"""Records a small store of simulated data, and the answers that it gives, for every later release to open.

Run it once for each format version, and never change what it wrote:

    .ci/with-postgres uv run python -m tests.app.upgrades.record
"""

import gzip
import json
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import polars as pl

from paxcast.entry.job_kinds import KINDS
from paxcast.platform.registry.service import FORMAT_VERSION
from paxcast.platform.store.database import open_database
from paxcast_models.simulation import simulate_sales, simulate_trains, simulate_trips
from tests.conftest import admin_client, copy_store, new_database, run_job, run_queued

ECONOMY = {"service": "SIM101", "cabin": "economy"}
SMALL = {"kind": "passengers", "window_days": 120, "population": 4, "generations": 1}
CHANGES = [
    ("PUT", "/v1/calendar/country", {"country": "CN"}),
    ("POST", "/v1/calendar/events", {"name": "灯会", "first_day": "2025-05-20", "last_day": "2025-05-21"}),
    ("PUT", "/v1/imports/profiles/gds", {"map": ["service=FLT"], "date_order": "day-first"}),
    ("PUT", "/v1/lenders", {"series": {"service": "SIM101", "cabin": "business"}, "lender": ECONOMY}),
    ("POST", "/v1/admin/training-jobs", {"kind": "forecasts"}),
    ("POST", "/v1/admin/training-jobs", SMALL | {"preset": "paper"}),
    ("POST", "/v1/admin/training-jobs", SMALL),
    ("POST", "/v1/admin/backtests", {"departure_from": "2025-06-25", "horizons": [3], "methods": ["auto"]}),
    ("POST", "/v1/overrides", ECONOMY | {"departure_date": "2025-07-04", "override": 250, "reason": "A cup final"}),
    ("PUT", "/v1/admin/schedules", {"cron": "30 2 * * 1", "settings": {"kind": "forecasts"}}),
]
LATER_CHANGES = [
    ("POST", "/v1/timetable", [{"service": "SIM201", "departure_date": "2025-07-05", "status": "cancelled"}]),
    ("POST", "/v1/campaigns", {"name": "spring", "top": 20, "control_share": 0.2}),
    ("POST", "/v1/opt-outs", {"passenger_ids": ["SIM00000002"]}),
    ("DELETE", "/v1/passengers/SIM00000001", None),
]
EXPORTS = "/v1/sales", "/v1/trips", "/v1/timetable", "/v1/features", "/v1/campaigns/spring/export"
PASSENGERS = {"passenger_ids": [f"SIM{number:08}" for number in range(1, 41)]}
CRM_ROW = {"passengers": [{"passenger_id": "x", "days_since_last_trip": 20, "trips": 1, "spend": 700}]}
QUESTIONS = [
    *(
        ("GET", f"/v1/{route}", None)
        for route in (
            *("forecasts", "forecasts?method=model-2&level=0.9&limit=5", "forecasts/correlations", "prospects?limit=5"),
            *("series", "passengers/SIM00000002", "calendar", "imports", "imports/profiles", "lenders", "overrides"),
            *("models", "models/1/report", "backtests", "admin/keys", "admin/schedules", "admin/audit-log"),
            "campaigns",
        )
    ),
    ("POST", "/v1/passengers/classify", PASSENGERS),
    ("POST", "/v1/passengers/classify", CRM_ROW),
    ("POST", "/v1/admin/models/2/activate", None),
    ("POST", "/v1/passengers/classify", PASSENGERS),
]


def fill(db, http):
    """Returns the secret of a stored admin key."""
    sales = simulate_sales(series=2, days=400, lead=14)
    trips = simulate_trips(passengers=1200, days=500).with_columns(trip_id=pl.format("T{}", pl.row_index()))
    trains = simulate_trains(1, 40, stops=3, fare_classes=2, lead=7)
    members = pl.DataFrame([CRM_ROW["passengers"][0] | {"as_of": "2025-06-30"}])
    imports = [("sales", sales), ("trips", trips), ("timetable", trains.timetable), ("sales", trains.sales)]
    for route, frame in [*imports, ("features", members)]:
        http.post(f"/v1/{route}", content=frame.write_csv(), headers={"Content-Type": "text/csv"}).raise_for_status()
    for method, route, body in CHANGES:
        answer = http.request(method, route, json=body)
        assert answer.is_success, answer.text
        assert [job.reason for job in run_queued(db) if job.reason] == []
    http.post("/v1/admin/models/3/activate").raise_for_status()
    for method, route, body in LATER_CHANGES:
        http.request(method, route, json=body).raise_for_status()
    for settings in [kind.settings() for kind in KINDS.values() if kind.is_due]:
        assert run_job(db, settings).reason is None
    alert = http.get("/v1/alerts").json()["results"][0]
    http.put(f"/v1/alerts/{alert['id']}/acknowledgement").raise_for_status()
    return http.post("/v1/admin/keys", json={"name": "fixture", "role": "admin"}).json()["key"]


def record(folder, scratch):
    url = f"sqlite:///{scratch / 'store.db'}"
    with open_database(url) as db, admin_client(db) as http:
        key = fill(db, http)
        with closing(sqlite3.connect(scratch / "store.db")) as live:
            live.execute("VACUUM INTO ?", [str(scratch / "compact.db")])
        with new_database(scratch) as postgres:
            copy_store(url, postgres)
            dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", "--no-privileges", postgres])
        exports = {route: http.get(route).raise_for_status().text for route in EXPORTS}
        answers = [[*asked, http.request(*asked[:2], json=asked[2]).raise_for_status().json()] for asked in QUESTIONS]
    files = {
        "sqlite.db": (scratch / "compact.db").read_bytes(),
        "postgresql.sql": b"\n".join(line for line in dump.split(b"\n") if not line.startswith(b"\\")),
        "answers.json": json.dumps({"key": key, "exports": exports, "answers": answers}).encode(),
    }
    folder.mkdir()
    for name, content in files.items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        record(Path(__file__).with_name(f"format-{FORMAT_VERSION}"), Path(temporary))
