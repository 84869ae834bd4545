"""Bringing a database up to this release's schema."""

from sqlalchemy import Connection, inspect, text

from paxcast.platform.errors import Conflict
from paxcast.platform.store import postgres
from paxcast_migrations import HEAD, VERSION_TABLE


def is_needed(conn: Connection) -> bool:
    """Whether the schema is older than the code. A newer one is refused, since this code could damage it."""
    if not inspect(conn).has_table(VERSION_TABLE):
        return True
    stored: str = conn.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")) or ""
    if stored > HEAD:
        raise Conflict(
            f"The database has schema version {stored}, written by a newer Paxcast; this one knows up to {HEAD}. "
            "Upgrade Paxcast. Nothing was changed."
        )
    return stored != HEAD


def upgrade(conn: Connection) -> None:
    """Run the outstanding migrations inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": conn})
    config.set_main_option("script_location", "paxcast_migrations:.")
    tables = inspect(conn).get_table_names()
    if VERSION_TABLE not in tables:
        if {"alembic_version", "derived_frames"} <= set(tables):
            # Paxcast 0.1 kept its version under Alembic's usual name. Raising it there makes 0.1 refuse the store.
            command.stamp(config, conn.execute(text("SELECT version_num FROM alembic_version")).scalar_one())
            conn.execute(text("UPDATE alembic_version SET version_num = :head"), {"head": HEAD})
        elif conn.dialect.name == "postgresql":
            postgres.require_utf8(conn)
    command.upgrade(config, "head")
