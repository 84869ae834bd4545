"""A model version can be the refit of an earlier one, and an acknowledgement says which jump was seen."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

acknowledgements = sa.table("acknowledgements", sa.column("alert_id", sa.Text), sa.column("day", sa.Date))
curves = sa.table(
    "curves", sa.column("series_id"), sa.column("departure_date", sa.Date), sa.column("last_observed", sa.Date)
)


def upgrade() -> None:
    op.add_column("model_versions", sa.Column("refit_of", sa.Integer()))
    op.add_column("acknowledgements", sa.Column("pace_id", sa.Text()))
    _name_the_snapshots_of_jumps(op.get_bind())


def _name_the_snapshots_of_jumps(conn: sa.Connection) -> None:
    """The id of a jump gains the lead of its snapshot. An earlier acknowledgement stood for the latest one."""
    for alert_id, day in conn.execute(sa.select(acknowledgements)).all():
        if alert_id.startswith("jump-"):
            departure = {"series_id": int(alert_id.rpartition("-")[2]), "departure_date": day}
            if observed := conn.scalar(sa.select(curves.c.last_observed).filter_by(**departure)):
                renamed = sa.update(acknowledgements).filter_by(alert_id=alert_id)
                conn.execute(renamed.values(alert_id=f"{alert_id}-{(day - observed).days}"))
