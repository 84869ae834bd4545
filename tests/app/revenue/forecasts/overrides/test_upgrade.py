"""The first format recorded only when an override ended. The upgrade works out how."""

from datetime import date, datetime

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from paxcast.platform.store import migrate
from paxcast.revenue.forecasts.overrides.tables import overrides
from tests.conftest import new_database


def made(number, author, as_of, created_at, withdrawn_at):
    moments = {"created_at": created_at, "withdrawn_at": withdrawn_at}
    return {
        "id": number,
        "series_id": 1,
        "override": 9,
        "reason": "Fog",
        "author": author,
        "as_of": date(2025, 6, as_of),
        **dict.fromkeys(["departure_date", "expires_on"], date(2025, 7, 4)),
        **{name: moment and datetime.fromisoformat(f"2025-06-{moment}") for name, moment in moments.items()},
    }


def test_replaced_and_withdrawn_overrides_are_told_apart(tmp_path):
    with new_database(tmp_path) as url:
        engine = sa.create_engine(url, poolclass=sa.NullPool)
        with engine.begin() as conn:
            config = Config(attributes={"connection": conn})
            config.set_main_option("script_location", "paxcast_migrations:.")
            command.upgrade(config, "0001")
            old = sa.MetaData()
            old.reflect(conn, only=["series", "overrides"])
            names = dict.fromkeys(["key", "service", "origin", "destination", "cabin"], "")
            conn.execute(old.tables["series"].insert().values(id=1, revision=0, **names))
            rows = [
                made(1, "Day desk", 10, "11 08:00", "13 09:00:01"),
                made(2, "Night desk", 12, "13 09:00:00", "16 10:00"),
                made(3, "Day desk", 19, "20 08:00", None),
            ]
            conn.execute(old.tables["overrides"].insert(), rows)
            migrate.upgrade(conn)
            ending = overrides.c["replaced", "withdrawn_by", "withdrawn_as_of"]
            assert conn.execute(sa.select(ending).order_by(overrides.c.id)).all() == [
                (True, "Night desk", date(2025, 6, 12)),
                (False, None, date(2025, 6, 15)),
                (False, None, None),
            ]
