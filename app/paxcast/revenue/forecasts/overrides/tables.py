"""Overrides. One that is replaced or withdrawn stays on record."""

from sqlalchemy import Boolean, Column, Date, Double, ForeignKey, Integer, Table, Text, false

from paxcast.platform.store.schema import Moment, metadata

overrides = Table(
    "overrides",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("series_id", ForeignKey("series.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("departure_date", Date, nullable=False),
    Column("override", Double, nullable=False),
    Column("reason", Text, nullable=False),
    Column("expires_on", Date, nullable=False),
    Column("as_of", Date, nullable=False),  # the latest day with sales when it was made
    Column("forecast", Double),  # the model's figure then, if it had one
    Column("author", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("withdrawn_at", Moment),
    Column("withdrawn_by", Text),
    Column("withdrawn_as_of", Date),  # the latest day with sales at that moment
    Column("replaced", Boolean, nullable=False, server_default=false()),  # withdrawn by making the next one
    sqlite_autoincrement=True,
)
