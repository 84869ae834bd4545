"""Each day's forecasts."""

from sqlalchemy import Column, Date, LargeBinary, Table

from paxcast.platform.store.schema import metadata

# `forecasts` is a frame: series_id, departure_date, days_before, forecast, low, high.
issued_forecasts = Table(
    "issued_forecasts",
    metadata,
    Column("as_of", Date, primary_key=True),
    Column("forecasts", LargeBinary, nullable=False),
)
