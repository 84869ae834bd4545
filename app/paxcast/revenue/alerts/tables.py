"""Which alerts somebody has seen. The alerts themselves are worked out from the sales."""

from sqlalchemy import Column, Date, Double, Table, Text

from paxcast.platform.store.schema import Moment, metadata

acknowledgements = Table(
    "acknowledgements",
    metadata,
    Column("alert_id", Text, primary_key=True),
    Column("pace_id", Text),  # the alert on pace that it also stands for
    Column("seats", Double, nullable=False),  # at stake when it was acknowledged
    Column("day", Date, nullable=False),  # of the departure or snapshot; rows long past are cleared away
    Column("acknowledged_by", Text, nullable=False),
    Column("acknowledged_at", Moment, nullable=False),
)
