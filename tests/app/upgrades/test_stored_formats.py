"""Every store that a release has written opens, whole, with the same answers. `record.py` made the fixtures."""

import gzip
import json
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import delete, make_url

from paxcast.platform.registry.service import FORMAT_VERSION
from paxcast.platform.store.database import open_database
from paxcast.platform.store.tables import derived_frames
from tests.conftest import POSTGRES, admin_client, new_database

pytestmark = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))


def unpacked(version, name):
    return gzip.decompress((Path(__file__).with_name(f"format-{version}") / f"{name}.gz").read_bytes())


@pytest.fixture
def database_url(tmp_path):
    with new_database(tmp_path) as url:
        yield url


def assert_holds(recorded, given, place):
    """An answer may have gained fields, and its numbers may differ in their last digit, as they do between machines."""
    match recorded:
        case dict():
            for name, value in recorded.items():
                assert_holds(value, given[name], f"{place}.{name}")
        case list():
            for position, pair in enumerate(zip(recorded, given, strict=True)):
                assert_holds(*pair, f"{place}[{position}]")
        case float():
            last_digit = 10 ** -len(str(recorded).partition(".")[2])
            assert given == pytest.approx(recorded, rel=1e-4, abs=1.5 * last_digit), place
        case _:
            assert given == recorded, place


def assert_same_answers(db, version):
    recorded = json.loads(unpacked(version, "answers.json"))
    with admin_client(db) as http:
        http.headers["Authorization"] = f"Bearer {recorded['key']}"
        for route, text in recorded["exports"].items():
            assert http.get(route).text == text
        for method, route, body, answer in recorded["answers"]:
            assert_holds(answer, http.request(method, route, json=body).raise_for_status().json(), route)


@pytest.mark.parametrize("from_models", [False, True], ids=["as kept", "worked out afresh"])
def test_a_stored_database_gives_the_same_answers(version, database_url, from_models):
    if POSTGRES:
        with psycopg.connect(database_url) as conn:
            conn.execute(unpacked(version, "postgresql.sql"))
    else:
        Path(make_url(database_url).database).write_bytes(unpacked(version, "sqlite.db"))
    with open_database(database_url) as db:
        if from_models:
            with db.write() as conn:
                conn.execute(delete(derived_frames))
        assert_same_answers(db, version)


def test_a_sqlite_store_is_copied_whole_and_only_into_an_empty_database(version, database_url, cli, tmp_path):
    (tmp_path / "old.db").write_bytes(unpacked(version, "sqlite.db"))
    cli("copy", "sqlite:///old.db")
    assert "already holds" in cli("copy", "sqlite:///old.db", fails=True).stderr
    with open_database(database_url) as db:
        assert_same_answers(db, version)
    assert cli("keys", "create", "the next id is free").stdout.startswith("pax_")
