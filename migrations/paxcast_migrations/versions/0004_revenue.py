"""Forecasts and issued forecasts become rows, and lenders become sponsors."""

import io

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_FIGURES = [
    *("forecast", "low", "high", "mean", "usual_in_hand", "usual_spread", "last_change", "usual_change"),
    *("load_factor", "sell_out_probability", "unconstrained_demand", "turned_away"),
    *("revenue_in_hand", "revenue_forecast", "revenue_low", "revenue_high", "revenue_mean"),
]


def upgrade() -> None:
    _create_forecasts()
    _rename_lenders()
    _unpack_issued_forecasts(op.get_bind())
    op.execute("DELETE FROM derived_frames WHERE name IN ('forecast rows', 'forecast markets', 'issued outcomes')")
    op.execute("DELETE FROM jobs WHERE kind = 'issue-forecasts' AND status IN ('queued', 'running')")


def _create_forecasts() -> None:
    op.create_table(
        "forecasts",
        sa.Column("series_id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("departure_date", sa.Date(), primary_key=True),
        sa.Column("as_of", sa.Date(), nullable=False),
        sa.Column("model_version", sa.Integer()),
        sa.Column("days_before", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("sales_in_hand", sa.BigInteger(), nullable=False),
        sa.Column("snapshot_date", sa.Date()),
        sa.Column("glitch", sa.Boolean(), nullable=False),
        sa.Column("capacity", sa.BigInteger()),
        *(sa.Column(name, sa.Double()) for name in _FIGURES),
        sa.Column("borrowed_from", sa.Text()),
        sa.Column("note", sa.Text()),
    )
    op.create_table(
        "result_stamps",
        sa.Column("output", sa.Text(), primary_key=True),
        sa.Column("series_id", sa.Integer(), primary_key=True),
        sa.Column("stamp", sa.Text(), nullable=False),
    )
    op.create_table(
        "packed_results",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("series_id", sa.Integer(), primary_key=True),
        sa.Column("frame", sa.LargeBinary(), nullable=False),
    )
    op.execute(
        """
        CREATE VIEW report_forecasts AS
        SELECT series.service, series.origin, series.destination, series.cabin, series.fare_class, forecasts.*,
            overrides.override, overrides.reason AS override_reason
        FROM series
        JOIN forecasts ON forecasts.series_id = series.id
        LEFT JOIN overrides ON overrides.series_id = forecasts.series_id
            AND overrides.departure_date = forecasts.departure_date
            AND overrides.withdrawn_at IS NULL AND overrides.expires_on > forecasts.as_of
        """
    )


def _rename_lenders() -> None:
    op.create_table(
        "sponsors",
        sa.Column("series_id", sa.Integer(), sa.ForeignKey("series.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("sponsor_id", sa.Integer(), sa.ForeignKey("series.id", ondelete="CASCADE"), nullable=False),
    )
    op.execute("INSERT INTO sponsors (series_id, sponsor_id) SELECT series_id, lender_id FROM lenders")
    op.drop_table("lenders")


def _unpack_issued_forecasts(conn: sa.Connection) -> None:
    """Each day was an Arrow frame inside MessagePack. Means were not kept, so the medians stand in for them."""
    old = sa.table("issued_forecasts", sa.column("as_of", sa.Date), sa.column("forecasts", sa.LargeBinary))
    days = conn.execute(sa.select(old)).all()
    op.drop_table("issued_forecasts")
    table = op.create_table(
        "issued_forecasts",
        sa.Column("as_of", sa.Date(), primary_key=True),
        sa.Column("series_id", sa.Integer(), primary_key=True),
        sa.Column("departure_date", sa.Date(), primary_key=True),
        sa.Column("model_version", sa.Integer()),
        *(sa.Column(name, sa.Double(), nullable=False) for name in ("forecast", "low", "high", "mean")),
    )
    for as_of, packed in days:
        import msgspec
        import polars as pl  # slow to import, and a new store has nothing to unpack

        frame = pl.read_ipc(io.BytesIO(msgspec.msgpack.decode(packed).data)).drop("days_before")
        frame = frame.with_columns(pl.selectors.float().cast(pl.Float64).round(2))
        conn.execute(table.insert(), frame.with_columns(as_of=as_of, mean="forecast").to_dicts())
