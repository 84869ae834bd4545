"""Series and their booking curves."""

from sqlalchemy import BigInteger, Boolean, Column, Date, ForeignKey, Integer, LargeBinary, Table, Text, false

from paxcast.platform.store.schema import metadata

# A series outlives its sales, so that what refers to it, such as an override, applies again when they come back.
series = Table(
    "series",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),  # the five names, without case or padding
    Column("service", Text, nullable=False, index=True),  # each as its first file spells it; empty when absent
    Column("origin", Text, nullable=False),
    Column("destination", Text, nullable=False),
    Column("cabin", Text, nullable=False),
    Column("revision", BigInteger, nullable=False),  # the revision of "sales" that last changed its curves or timetable
    Column("fare_class", Text, nullable=False, server_default=""),
    sqlite_autoincrement=True,
)

# The binary columns are arrays by days before departure, as `packing` defines them.
curves = Table(
    "curves",
    metadata,
    Column("series_id", ForeignKey("series.id", ondelete="CASCADE"), primary_key=True),
    Column("departure_date", Date, primary_key=True),
    Column("last_observed", Date, nullable=False, index=True),
    Column("sales", LargeBinary, nullable=False),
    Column("capacity", LargeBinary),
    Column("fare", LargeBinary),
    Column("revenue", LargeBinary),
    Column("closed", LargeBinary),
    Column("from_log", Boolean, nullable=False, server_default=false()),
)
