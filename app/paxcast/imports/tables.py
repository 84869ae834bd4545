"""The record of imports, saved profiles, and the files that wait for a worker."""

from sqlalchemy import JSON, Column, ForeignKey, Integer, LargeBinary, Table, Text

from paxcast.store.schema import metadata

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

# A file in pieces, so that any worker can read it. Rows live only until their job ends.
uploads = Table(
    "import_uploads",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("content", LargeBinary, nullable=False),
)
