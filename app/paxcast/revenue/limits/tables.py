"""The latest day's booking limits."""

from sqlalchemy import BigInteger, Column, Date, Double, Integer, Table, Text

from paxcast.platform.store.schema import metadata

# The fields of `schemas.BookingLimit`, but for names. The view `report_booking_limits` adds those.
booking_limits = Table(
    "booking_limits",
    metadata,
    Column("series_id", Integer, primary_key=True, autoincrement=False),
    Column("departure_date", Date, primary_key=True),
    Column("as_of", Date, nullable=False),
    Column("model_version", Integer),
    Column("inventory_id", Integer, nullable=False),  # the lowest id among the series that share its seats
    Column("days_before", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("sales_in_hand", BigInteger, nullable=False),
    Column("seats_left", BigInteger),
    Column("seats_available", BigInteger),
    *(Column(name, Double) for name in ("fare", "marginal_revenue", "bid_price", "remaining_demand", "expected_gain")),
)
