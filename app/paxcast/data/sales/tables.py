"""Series and their booking curves."""

from sqlalchemy import BigInteger, Column, Date, ForeignKey, Integer, LargeBinary, Table, Text

from paxcast.platform.store.schema import metadata

series = Table(
    "series",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),  # the four names, without case or padding
    Column("service", Text, nullable=False),  # each as its first file spells it; empty when absent
    Column("origin", Text, nullable=False),
    Column("destination", Text, nullable=False),
    Column("cabin", Text, nullable=False),
    Column("revision", BigInteger, nullable=False),  # the revision of "sales" that last changed its curves
    sqlite_autoincrement=True,  # models refer to ids, so a deleted series must not pass its id on
)

# `sales` and `capacity` are little-endian int32 arrays indexed by days before departure; -1 is unknown.
# Where there is a `capacity`, it is as long as `sales`.
curves = Table(
    "curves",
    metadata,
    Column("series_id", ForeignKey("series.id", ondelete="CASCADE"), primary_key=True),
    Column("departure_date", Date, primary_key=True),
    Column("last_observed", Date, nullable=False, index=True),
    Column("sales", LargeBinary, nullable=False),
    Column("capacity", LargeBinary),
)
