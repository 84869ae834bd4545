"""Finding legs."""

import polars as pl
from sqlalchemy import Connection

from paxcast.data.sales import series
from paxcast.revenue.forecasts import context, markets, results
from paxcast.revenue.forecasts.outlooks import FORECASTS
from paxcast.revenue.legs.schemas import Leg, LegFilter
from paxcast.revenue.limits.outputs import LIMITS
from paxcast.revenue.limits.schemas import LimitMethod


def find(conn: Connection, wanted: LegFilter) -> pl.DataFrame:
    """The fields of `Leg`, by service, cabin and date, and then along the line."""
    used = context.asked(conn, wanted)
    roster = markets.roster(conn, used.as_of)
    ids = roster.matching(wanted.model_copy(update={"origin": None, "destination": None}))
    their_markets = roster.markets(ids)
    seats = results.frame(conn, FORECASTS, "series", used, their_markets).select("series_id", "seats")
    riding = seats.filter(pl.col("seats").is_in(pl.col("seats").filter(pl.col("series_id").is_in(ids)).implode()))
    rows = results.frame(conn, FORECASTS, "legs", used, their_markets).join(riding, on="series_id")
    rows = rows.join(roster.names.select("series_id", "service"), on="series_id")
    if stops := {name: value for name in ("origin", "destination") if (value := getattr(wanted, name)) is not None}:
        rows = rows.filter(*(series.folded(rows[name]) == series.fold(value) for name, value in stops.items()))
        if rows.is_empty():  # no open leg has those stops: they may be misspelt
            roster.matching(wanted)
    rows = rows.filter(pl.col("departure_date").is_between(*wanted.span()), pl.col("busiest") | (not wanted.busiest))
    prices = results.frame(conn, LIMITS[LimitMethod.AUTO], "bid prices", context.of(conn, used.as_of), their_markets)
    prices = prices.select("departure_date", "bid_price", seats="inventory_id", position="leg")
    rows = rows.join(prices, on=["seats", "departure_date", "position"], how="left")
    return rows.sort("service", "cabin", "departure_date", "position", "origin", "destination")[list(Leg.model_fields)]
