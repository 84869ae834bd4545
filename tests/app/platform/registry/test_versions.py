from datetime import date

import numpy as np
import pytest
from sqlalchemy import update

from paxcast.platform.errors import Conflict
from paxcast.platform.jobs.schemas import JobSettings
from paxcast.platform.registry import service
from paxcast.platform.registry.schemas import ModelKind
from paxcast.platform.registry.tables import model_versions
from paxcast.platform.store.database import open_database


def save(db, value, held_back=None):
    with db.write() as conn:
        return service.save(
            conn,
            np.array([value]),
            JobSettings(kind="forecasts"),
            seed=7,
            span=(date(2024, 1, 1), date(2024, 6, 30)),
            quality={"wape": float("nan")},
            report={"rows": value},
            held_back=held_back,
        )


def served(db):
    with db.read() as conn:
        return service.load(conn, service.active(conn, ModelKind.FORECASTS), np.ndarray).item()


def test_a_switch_in_one_process_reaches_another(db, database_url, client, cli):
    first, _, held = save(db, 10), save(db, 20), save(db, 30, held_back="worse")
    with open_database(database_url) as other:
        assert served(other) == 20
        client.post(f"/v1/admin/models/{held.id}/activate")
        assert served(other) == 30
        cli("models", "rollback", "forecasts")
        assert served(other) == 20
        assert client.post("/v1/admin/models/forecasts/rollback").json()["id"] == first.id
        assert served(other) == 10
    assert client.post("/v1/admin/models/forecasts/rollback").status_code == 409


def test_versions_are_listed_with_how_they_were_made(db, client):
    save(db, 10), save(db, 20, held_back="worse")
    newest, oldest = client.get("/v1/models?kind=forecasts").json()["results"]
    assert (newest["active"], newest["held_back"], oldest["active"]) == (False, "worse", True)
    assert (oldest["seed"], oldest["last_day"], oldest["quality"]) == (7, "2024-06-30", {"wape": None})
    assert client.get(f"/v1/models/{newest['id']}/report").json() == {"rows": 20}


def test_a_model_from_a_newer_release_is_refused(db):
    save(db, 10)
    with db.write() as conn:
        conn.execute(update(model_versions).values(format_version=service.FORMAT_VERSION + 1))
    with pytest.raises(Conflict, match="newer Paxcast"):
        served(db)


def test_a_switch_that_expects_another_version_changes_nothing(db, client):
    first, _, third = save(db, 10), save(db, 20), save(db, 30)
    clicks = [client.post("/v1/admin/models/forecasts/rollback", params={"expected": third.id}) for _ in range(2)]
    stale = client.post(f"/v1/admin/models/{first.id}/activate", params={"expected": third.id})
    assert [answer.status_code for answer in (*clicks, stale)] == [200, 409, 409]
    assert served(db) == 20


def test_an_activated_version_is_no_longer_held_back(db, client):
    held = save(db, 10, held_back="Version 0 still serves.")
    assert client.post(f"/v1/admin/models/{held.id}/activate").json()["held_back"] is None
