"""An override records how and when it ended, so that a past day can show the ones in force then."""

from datetime import timedelta
from typing import Literal

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.alter_column("console_sessions", "veiled_key", new_column_name="masked_key")
    op.add_column("overrides", sa.Column("withdrawn_by", sa.Text()))
    op.add_column("overrides", sa.Column("withdrawn_as_of", sa.Date()))
    op.add_column("overrides", sa.Column("replaced", sa.Boolean(), nullable=False, server_default=sa.false()))
    _describe_endings(op.get_bind())
    _extend_calendar()


def _extend_calendar() -> None:
    """Events can be working days, and SQLite no longer gives a removed event's id to the next."""
    recreate: Literal["always", "never"] = "always" if op.get_bind().dialect.name == "sqlite" else "never"
    with op.batch_alter_table(
        "calendar_events", recreate=recreate, table_kwargs={"sqlite_autoincrement": True}
    ) as table:
        table.add_column(sa.Column("working", sa.Boolean(), nullable=False, server_default=sa.false()))


def _describe_endings(conn: sa.Connection) -> None:
    """A successor was stamped just before it ended an override. Otherwise, sales are taken to have come daily."""
    overrides = sa.Table("overrides", sa.MetaData(), autoload_with=conn, resolve_fks=False)
    successors: dict[tuple[object, object], sa.RowMapping] = {}
    for row in conn.execute(sa.select(overrides).order_by(overrides.c.id.desc())).mappings().all():
        departure, ended_at = (row["series_id"], row["departure_date"]), row["withdrawn_at"]
        successor, successors[departure] = successors.get(departure), row
        if ended_at is None:
            continue
        if successor and successor["created_at"] <= ended_at:
            ending = {"replaced": True, "withdrawn_by": successor["author"], "withdrawn_as_of": successor["as_of"]}
        else:
            days_standing = (ended_at.date() - row["created_at"].date()).days
            ending = {"withdrawn_as_of": row["as_of"] + timedelta(days_standing)}
        conn.execute(overrides.update().filter_by(id=row["id"]).values(ending))
