"""Named lenders and finished backtests."""

from sqlalchemy import JSON, Column, ForeignKey, Integer, LargeBinary, Table, Text

from paxcast.platform.store.schema import Moment, metadata

lenders = Table(
    "lenders",
    metadata,
    Column("series_id", ForeignKey("series.id", ondelete="CASCADE"), primary_key=True),
    Column("lender_id", ForeignKey("series.id", ondelete="CASCADE"), nullable=False),
)

backtests = Table(
    "backtests",
    metadata,
    Column("id", Text, primary_key=True),  # that of the job
    Column("created_at", Moment, nullable=False),
    Column("summary", JSON, nullable=False),
)

backtest_rows = Table(
    "backtest_rows",
    metadata,
    Column("backtest_id", ForeignKey("backtests.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("frame", LargeBinary, nullable=False),
)
