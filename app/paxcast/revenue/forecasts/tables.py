"""Forecasts and what is kept with them, named sponsors and finished backtests."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Date, Double, ForeignKey, Integer, LargeBinary, Table, Text

from paxcast.platform.store.schema import Moment, metadata

# The fields of `schemas.Forecast`, but for names and overrides. The view `report_forecasts` adds those.
forecasts = Table(
    "forecasts",
    metadata,
    Column("series_id", Integer, primary_key=True, autoincrement=False),
    Column("departure_date", Date, primary_key=True),
    Column("as_of", Date, nullable=False),
    Column("model_version", Integer),
    Column("days_before", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("method", Text, nullable=False),
    Column("sales_in_hand", BigInteger, nullable=False),
    Column("snapshot_date", Date),
    Column("glitch", Boolean, nullable=False),
    Column("capacity", BigInteger),
    *(Column(name, Double) for name in ("forecast", "low", "high", "mean")),
    *(Column(name, Double) for name in ("usual_in_hand", "usual_spread", "last_change", "usual_change")),
    *(Column(name, Double) for name in ("load_factor", "sell_out_probability", "unconstrained_demand", "turned_away")),
    *(Column(f"revenue_{name}", Double) for name in ("in_hand", "forecast", "low", "high", "mean")),
    Column("borrowed_from", Text),
    Column("note", Text),
)

# What each series' stored results were worked out from. See `results`.
result_stamps = Table(
    "result_stamps",
    metadata,
    Column("output", Text, primary_key=True),
    Column("series_id", Integer, primary_key=True),
    Column("stamp", Text, nullable=False),
)

# Results that only Paxcast reads: a frame for each market, under the id of its first series.
packed_results = Table(
    "packed_results",
    metadata,
    Column("name", Text, primary_key=True),
    Column("series_id", Integer, primary_key=True),
    Column("frame", LargeBinary, nullable=False),
)

sponsors = Table(
    "sponsors",
    metadata,
    Column("series_id", ForeignKey("series.id", ondelete="CASCADE"), primary_key=True),
    Column("sponsor_id", ForeignKey("series.id", ondelete="CASCADE"), nullable=False),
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
