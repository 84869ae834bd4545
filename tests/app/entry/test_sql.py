"""The `report_` views are what docs/sql.md says."""

import re
import uuid
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import inspect

from paxcast.entry.tables import metadata
from tests.conftest import POSTGRES

PAGE = (Path(__file__).parents[3] / "docs" / "sql.md").read_text()
VIEWS = dict(re.findall(r"^## `(report_\w+)`\n(.*?)(?=^## |\Z)", PAGE, re.DOTALL | re.MULTILINE))
BY_DATE = "service = 'G1' AND departure_date BETWEEN '2025-07-01' AND '2025-07-07'"

on_postgres = pytest.mark.skipif(not POSTGRES, reason="needs PostgreSQL: make test-postgres")


@pytest.mark.parametrize("view", [pytest.param("report_sales", marks=on_postgres), *list(VIEWS)[1:]])
def test_every_column_is_documented(db, view):
    documented = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", VIEWS[view], re.MULTILINE)))
    with db.read() as conn:
        assert sorted(column["name"] for column in inspect(conn).get_columns(view)) == sorted(documented)


@on_postgres
def test_the_read_only_role_sees_the_views_and_nothing_else(database_url):
    role = f"reader_{uuid.uuid4().hex}"
    grant = re.search(r"```sql\n(.*?)```", PAGE, re.DOTALL)[1].replace("paxcast_reader", role)
    with psycopg.connect(database_url) as conn, conn.transaction(force_rollback=True):
        conn.execute(f"{grant} SET ROLE {role}")
        assert [conn.execute(f"SELECT * FROM {view}").fetchall() for view in VIEWS] == [[]] * 4
        assert "api_keys" in metadata.tables
        for table in metadata.tables:
            with pytest.raises(psycopg.errors.InsufficientPrivilege), conn.transaction():
                conn.execute(f'SELECT 1 FROM "{table}"')


@on_postgres
@pytest.mark.parametrize("view", VIEWS)
def test_the_usual_filter_uses_an_index(database_url, view):
    condition = "passenger_id = 'P1'" if view == "report_passengers" else BY_DATE
    with psycopg.connect(database_url) as conn:
        conn.execute("SET enable_seqscan = off")  # or an empty table is simply read
        plan = "\n".join(line for (line,) in conn.execute(f"EXPLAIN SELECT * FROM {view} WHERE {condition}"))
    searched = " ".join(re.findall(r"Index Cond: (.*)", plan))
    assert all(column in searched for column in re.findall(r"service|departure_date|passenger_id", condition)), plan
