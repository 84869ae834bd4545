"""The calendar."""

from sqlalchemy import Boolean, Column, Date, Integer, Table, Text, false

from paxcast.platform.store.schema import metadata

calendar_country = Table("calendar_country", metadata, Column("code", Text, primary_key=True))  # one row at most

calendar_events = Table(
    "calendar_events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("first_day", Date, nullable=False),
    Column("last_day", Date, nullable=False),
    Column("excluded", Boolean, nullable=False),
    Column("working", Boolean, nullable=False, server_default=false()),
    sqlite_autoincrement=True,
)
