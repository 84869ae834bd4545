"""Each day's forecasts."""

from sqlalchemy import Column, Date, Double, Integer, Table

from paxcast.platform.store.schema import metadata

issued_forecasts = Table(
    "issued_forecasts",
    metadata,
    Column("as_of", Date, primary_key=True),
    Column("series_id", Integer, primary_key=True),
    Column("departure_date", Date, primary_key=True),
    Column("model_version", Integer),
    *(Column(name, Double, nullable=False) for name in ("forecast", "low", "high", "mean")),
)
