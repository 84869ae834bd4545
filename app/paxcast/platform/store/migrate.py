"""Bringing a database up to this release's schema."""

from sqlalchemy import Connection, inspect, text

from paxcast.platform.errors import Conflict
from paxcast_migrations import HEAD


def is_needed(conn: Connection) -> bool:
    """Whether the schema is older than the code. A newer one is refused, since this code could damage it."""
    if not inspect(conn).has_table("alembic_version"):
        return True
    stored: str = conn.scalar(text("SELECT version_num FROM alembic_version")) or ""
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
    command.upgrade(config, "head")
