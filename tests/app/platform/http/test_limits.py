"""Faulty, oversized and untimely requests."""

import json
import logging

import pytest
from sqlalchemy import text

from paxcast.data.calendars import service as calendars
from paxcast.platform import logs
from paxcast.platform.http import capacity
from tests.conftest import POSTGRES

JSON = {"Content-Type": "application/json"}


def assert_problem(answer, status, words):
    assert (answer.status_code, answer.headers["content-type"]) == (status, "application/problem+json")
    assert answer.json()["status"] == status
    assert words in answer.json()["detail"]


@pytest.mark.parametrize(
    ("body", "headers", "status", "words"),
    [
        (b" " * (2 << 20), JSON, 413, "limit of 1 MiB"),
        ([b" " * (1 << 20)] * 2, JSON, 413, "limit of 1 MiB"),
        (b"[" * 100_000, JSON, 422, "nested too deeply"),
        (b'{"name": "a", "rol": "read"}', JSON, 422, "rol: Extra inputs"),
        (b'{"name": "a\\u0000"}', JSON, 422, "name:"),
        (b'{"name": "\\ud800"}', JSON, 422, "name:"),
        (b'{"name": "a"}', {"Content-Type": "text/plain"}, 422, "Content-Type: application/json"),
    ],
    ids=["declared size", "streamed size", "depth", "misspelling", "NUL", "surrogate", "content type"],
)
def test_a_faulty_body_gets_a_problem_document(client, body, headers, status, words):
    content = iter(body) if isinstance(body, list) else body
    assert_problem(client.post("/v1/admin/keys", content=content, headers=headers), status, words)


def test_a_caller_with_no_key_may_send_little(client):
    assert client.post("/console/sign-in", data={"key": "x" * 100_000}).status_code == 413


def test_page_size_is_limited(client):
    assert_problem(client.get("/v1/models?limit=1000000"), 422, "limit")


def test_overload_is_refused_and_passes(client, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(capacity, "MAX_WAITING", 0)
        patch.setattr(client.app.state.capacity, "reads", capacity.Lane(0))
        refused = client.get("/v1/models")
    assert_problem(refused, 503, "busy")
    assert refused.headers["Retry-After"] == "2"
    assert client.get("/v1/models").status_code == 200


def test_a_crash_is_logged_by_request_id_without_its_data(client, monkeypatch, capsys):
    def crash(conn):
        raise ValueError("passenger " + str(4711 * 3))

    monkeypatch.setattr(calendars, "view", crash)
    for logger in (logging.root, logging.getLogger("dbos")):
        monkeypatch.setattr(logger, "handlers", [])
    logs.configure()
    answer = client.get("/v1/calendar?passenger=14133", headers={"X-Request-ID": "mine"})
    assert_problem(answer, 500, "request mine")
    log = capsys.readouterr().err
    failure, request = map(json.loads, log.splitlines())
    assert (failure["error"], failure["request_id"], request["status"]) == ("ValueError", "mine", 500)
    assert "14133" not in log + answer.text


def test_readiness_tells_the_truth(client, db):
    assert client.get("/readyz").json() == {"workers": 0, "models": {"forecasts": None, "passengers": None}}
    with db.write() as conn:
        conn.execute(text("UPDATE paxcast_version SET version_num = '9999'"))
    assert_problem(client.get("/readyz"), 503, "newer Paxcast")
    assert client.get("/healthz").status_code == 200


@pytest.mark.skipif(not POSTGRES, reason="a SQLite file is restored whole")
def test_a_store_that_is_being_restored_answers_nothing(client, db):
    with db.write() as conn:
        conn.execute(text("ALTER TABLE revisions DROP CONSTRAINT pk_revisions"))  # as pg_restore --clean begins
    for route in ("/readyz", "/v1/models", "/v1/sales"):
        assert_problem(client.get(route), 503, "being restored")


def test_the_api_documentation_needs_no_other_host(client):
    assert "https://" not in client.get("/docs").text
    assert client.get("/static-offline-docs/swagger-ui-bundle.js").status_code == 200
