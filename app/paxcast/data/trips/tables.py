"""Trips, packed into one row per passenger.

Everything that reads trips wants a passenger's whole history, and a database hands over one wide row many times
faster than ten narrow ones. `paxcast.data.trips.packing` defines the packed form.
"""

from sqlalchemy import Column, Date, Double, Integer, LargeBinary, SmallInteger, Table, Text

from paxcast.platform.store.schema import metadata

# Ids sort by their bytes, as they do in frames, whatever the server's locale.
Id = Text().with_variant(Text(collation="C"), "postgresql")

histories = Table(
    "trip_histories",
    metadata,
    Column("passenger_id", Id, primary_key=True),
    Column("bucket", SmallInteger, nullable=False),  # a stable hash of the id, by which work is sharded
    Column("trips", LargeBinary, nullable=False),
    Column("trip_ids", Text),  # a line per trip, empty where it has no id; null when none has
    Column("tickets", Text),  # likewise, the ticket's number where the fare is a share of its total
)

# Refunded trips, as far as they are known, so that no extract brings them back. Values are coded as in `packing`.
refunds = Table(
    "trip_refunds",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("passenger_id", Id, index=True),
    Column("trip_id", Id, index=True),
    Column("ticket_number", Text),
    *(Column(name, Integer) for name in ("departure_date", "departure_time", "booking_date")),
    *(Column(name, Integer) for name in ("service", "origin", "destination", "cabin")),
    Column("fare", Double),
)

# Finds the history in which a later file corrects or refunds a trip.
owners = Table(
    "trip_owners",
    metadata,
    Column("trip_id", Id, primary_key=True),
    Column("passenger_id", Id, nullable=False),
    sqlite_with_rowid=False,
)

# The services, stations, cabins and currencies to which packed trips refer by number.
names = Table(
    "trip_names",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("key", Text, nullable=False, unique=True),  # "field:name", without case or padding
    Column("name", Text, nullable=False),  # as most rows of its first file spell it
)

# The number of trips on each day that has any.
days = Table(
    "trip_days",
    metadata,
    Column("departure_date", Date, primary_key=True),
    Column("trips", Integer, nullable=False),
)

# What the stored fares may be in, going by the codes and signs in their files: ¥ leaves two possible.
currencies = Table("trip_currencies", metadata, Column("code", Text, primary_key=True))
