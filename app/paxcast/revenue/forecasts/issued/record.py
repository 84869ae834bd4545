"""Recording each day's forecasts. A backtest shows what a model would have said; this shows what was said."""

import polars as pl
from sqlalchemy import Connection, delete

from paxcast.data.sales import series
from paxcast.platform.store import bulk
from paxcast.revenue.forecasts.issued.tables import issued_forecasts
from paxcast.revenue.forecasts.results import Refresh
from paxcast.revenue.forecasts.schemas import LEFT_OUT

LEADS = (1, 3, 7, 14, 28)  # the days before departure at which a forecast is recorded


def keep(conn: Connection, refresh: Refresh) -> None:
    """A market's record of a day is replaced whenever its forecasts change, until the next day's sales arrive."""
    used, redone = refresh.used, [series_id for market in refresh.done for series_id in market.own]
    served = refresh.frames["forecasts"].filter(pl.col("days_before").is_in(LEADS), ~pl.col("status").is_in(LEFT_OUT))
    rows = served.drop_nulls("forecast").with_columns(
        as_of=used.as_of, model_version=pl.lit(used.model_version, pl.Int64)
    )
    theirs = series.has_id(conn, issued_forecasts.c.series_id, redone)
    conn.execute(delete(issued_forecasts).filter_by(as_of=used.as_of).where(theirs))
    bulk.insert(conn, issued_forecasts, rows.select(issued_forecasts.c.keys()))
