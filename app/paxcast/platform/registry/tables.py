"""Model versions and the order in which they were activated."""

from sqlalchemy import JSON, BigInteger, Column, Date, ForeignKey, Integer, LargeBinary, Table, Text

from paxcast.platform.store.schema import Moment, metadata

model_versions = Table(
    "model_versions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("settings", JSON, nullable=False),
    Column("seed", BigInteger, nullable=False),
    Column("first_day", Date, nullable=False),
    Column("last_day", Date, nullable=False),
    Column("quality", JSON, nullable=False),
    Column("held_back", Text),
    Column("format_version", Integer, nullable=False),
    Column("refit_of", Integer),
    Column("report", JSON, nullable=False),
    Column("model", LargeBinary, nullable=False),
)

# A stack for each kind: the latest row is the active version, and rolling back removes it.
activations = Table(
    "activations",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False, index=True),
    Column("version_id", ForeignKey("model_versions.id"), nullable=False),
)
