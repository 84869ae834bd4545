"""The final sales that forecasts and overrides are scored against."""

import polars as pl
from sqlalchemy import Connection

from paxcast.revenue.forecasts import context, markets, results
from paxcast.revenue.forecasts.outlooks import DEPARTURE, FORECASTS


def of(conn: Connection, departures: pl.DataFrame) -> pl.DataFrame:
    """Add `actual` to rows with `series_id` and `departure_date`, in a read transaction.

    It is null unless the departure left in the last 730 days, ran, and has a final that is no glitch.
    """
    used = context.of(conn)
    roster = markets.roster(conn, used.as_of)
    left = departures.filter(pl.col("departure_date") <= used.as_of)
    wanted = roster.markets(set(left["series_id"].unique()) & roster.market_of.keys())
    found = results.frame(conn, FORECASTS, "departed", used, wanted)
    found = (
        found.filter("ran", "is_final", pl.col("departure_date") >= left["departure_date"].min()) if wanted else found
    )
    finals = found.select(*DEPARTURE, actual=pl.col("sales").cast(pl.Int64))
    return departures.join(finals, on=DEPARTURE, how="left", maintain_order="left")
