"""Fare classes and fares, the timetable, feature rows, remembered refunds, undo and lasting erasure."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_FEATURES = """days_since_last_trip trips spend age holiday_share workday_share weekend_share idle_share normal_share
    busy_share first_share business_share economy_share mean_discount days_since_first_trip lifetime_trips
    lifetime_travel_days lifetime_spend recent_trips recent_spend weighted_trips weighted_spend last_gap_days
    gap_deviation_days last_fare highest_fare previous_days_since_last_trip previous_trips previous_spend"""


def upgrade() -> None:
    _extend_sales()
    _extend_trips()
    _add_timetable()
    _add_features()
    _add_changes()
    if op.get_bind().dialect.name == "postgresql":
        _add_report()


def _extend_sales() -> None:
    op.add_column("series", sa.Column("fare_class", sa.Text(), nullable=False, server_default=""))
    op.execute("UPDATE series SET key = key || '\t'")
    op.create_index(op.f("ix_series_service"), "series", ["service"])
    for name in ("fare", "revenue", "closed"):
        op.add_column("curves", sa.Column(name, sa.LargeBinary()))
    op.add_column("curves", sa.Column("from_log", sa.Boolean(), nullable=False, server_default=sa.false()))
    # Only the record of imports can tell, and only of a store that was fed nothing but logs.
    kinds = {
        report["kind"]
        for report in op.get_bind().scalars(sa.select(sa.table("imports", sa.column("report", sa.JSON()))))
    }
    if kinds - {"trips"} == {"bookings"}:
        op.execute("UPDATE curves SET from_log = true")


def _extend_trips() -> None:
    op.add_column("trip_histories", sa.Column("tickets", sa.Text()))
    coded = ("departure_date", "departure_time", "booking_date", "service", "origin", "destination", "cabin")
    op.create_table(
        "trip_refunds",
        sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("passenger_id", _ID, index=True),
        sa.Column("trip_id", _ID, index=True),
        sa.Column("ticket_number", sa.Text()),
        *(sa.Column(name, sa.Integer()) for name in coded),
        sa.Column("fare", sa.Double()),
    )
    op.create_table(
        "erased_passengers",
        sa.Column("digest", sa.LargeBinary(), primary_key=True),
        sa.Column("salt", sa.LargeBinary(), nullable=False),
    )


def _add_timetable() -> None:
    op.create_table(
        "timetable",
        sa.Column("service_key", sa.Text(), primary_key=True),
        sa.Column("departure_date", sa.Date(), primary_key=True),
        sa.Column("cabin_key", sa.Text(), primary_key=True),
        sa.Column("known_from", sa.Date(), primary_key=True),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("cabin", sa.Text(), nullable=False),
        sa.Column("stops", sa.Text()),
        sa.Column("capacity", sa.Integer()),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("continues", sa.Text()),
        sa.Column("frat5", sa.Double()),
    )


def _add_features() -> None:
    op.create_table(
        "feature_rows",
        sa.Column("passenger_id", _ID, primary_key=True),
        sa.Column("as_of", sa.Date(), primary_key=True, index=True),
        sa.Column("bucket", sa.SmallInteger(), nullable=False),
        *(sa.Column(name, sa.Double()) for name in _FEATURES.split()),
    )


def _add_changes() -> None:
    op.create_table(
        "changes",
        sa.Column("id", sa.Integer(), primary_key=True),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("data", "action", "subject")),
        sa.Column("made_at", sa.DateTime(), nullable=False, index=True),
        sa.Column("made_by", sa.Text(), nullable=False),
        sa.Column("undone_at", sa.DateTime()),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "change_steps",
        sa.Column("change_id", sa.Integer(), sa.ForeignKey("changes.id"), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("table_name", sa.Text(), nullable=False),
        sa.Column("added", sa.LargeBinary(), nullable=False),
        sa.Column("previous", sa.LargeBinary(), nullable=False),
    )


def _add_report() -> None:
    # Joining with nothing takes each array out of its compressed storage once, and not once for every cell.
    op.execute(f"""
        CREATE VIEW report_sales AS
        SELECT service, origin, destination, cabin, departure_date, days_before,
            ({_cell("sales", 4)})::integer AS cumulative_sales,
            ({_cell("capacity", 4)})::integer AS capacity,
            fare_class,
            ({_cell("fare", 8)})::double precision / 1000000 AS fare,
            ({_cell("revenue", 8)})::double precision / 1000000 AS cumulative_revenue,
            ({_cell("closed", 1)}) = 1 AS closed
        FROM series
        JOIN curves ON curves.series_id = series.id
        CROSS JOIN LATERAL (
            SELECT {", ".join(f"{name} || '' AS {name}" for name in ("sales", "capacity", "fare", "revenue", "closed"))}
            OFFSET 0
        ) AS packed
        CROSS JOIN LATERAL generate_series(0, length(packed.sales) / 4 - 1) AS days_before
        WHERE get_byte(packed.sales, days_before * 4 + 3) < 128
    """)


def _cell(column: str, size: int) -> str:
    """SQL for the cell `days_before` of an array of little-endian integers: null if it is negative or past the end."""
    byte = [f"get_byte(packed.{column}, days_before * {size} + {position})" for position in range(size)]
    value = " + ".join(f"({text}::bigint << {8 * position})" for position, text in enumerate(byte))
    is_there = f"length(packed.{column}) > days_before * {size}"
    return f"CASE WHEN {is_there} THEN CASE WHEN {byte[-1]} < 128 THEN {value} END END"
