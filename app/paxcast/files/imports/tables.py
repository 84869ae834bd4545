"""The record of imports, and saved profiles."""

from sqlalchemy import JSON, Column, Integer, Table, Text

from paxcast.platform.store.schema import metadata

imports = Table(
    "imports",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("report", JSON, nullable=False),  # without the value of any cell
)

profiles = Table(
    "import_profiles",
    metadata,
    Column("name", Text, primary_key=True),
    Column("reading", JSON, nullable=False),
)
