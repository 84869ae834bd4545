"""Booking limits, and their view for reports."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_FIGURES = ["fare", "marginal_revenue", "bid_price", "remaining_demand", "expected_gain"]


def upgrade() -> None:
    op.create_table(
        "booking_limits",
        sa.Column("series_id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("departure_date", sa.Date(), primary_key=True),
        sa.Column("as_of", sa.Date(), nullable=False),
        sa.Column("model_version", sa.Integer()),
        sa.Column("inventory_id", sa.Integer(), nullable=False),
        sa.Column("days_before", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("sales_in_hand", sa.BigInteger(), nullable=False),
        sa.Column("seats_left", sa.BigInteger()),
        sa.Column("seats_available", sa.BigInteger()),
        *(sa.Column(name, sa.Double()) for name in _FIGURES),
    )
    op.execute(
        """
        CREATE VIEW report_booking_limits AS
        SELECT service, origin, destination, cabin, fare_class, departure_date, fare, bid_price, seats_available,
            status, reason, expected_gain, days_before, seats_left, sales_in_hand, remaining_demand, marginal_revenue,
            series_id, as_of, model_version
        FROM series
        JOIN booking_limits ON booking_limits.series_id = series.id
        """
    )
