"""Users' own feature rows."""

from sqlalchemy import Column, Date, Double, SmallInteger, Table

from paxcast.data.trips.tables import Id
from paxcast.platform.store.schema import metadata
from paxcast_models.passenger.columns import FEATURES

feature_rows = Table(
    "feature_rows",
    metadata,
    Column("passenger_id", Id, primary_key=True),
    Column("as_of", Date, primary_key=True, index=True),
    Column("bucket", SmallInteger, nullable=False),  # as for trips
    *(Column(name, Double) for name in FEATURES),
)
