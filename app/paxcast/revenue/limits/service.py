"""Reading booking limits: by product, by departure and by leg, and the review after departure."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Connection

from paxcast.revenue.forecasts import context, markets, results
from paxcast.revenue.forecasts.outputs import Output
from paxcast.revenue.forecasts.schemas import SeriesNames
from paxcast.revenue.limits import schemas
from paxcast.revenue.limits.outputs import LIMITS, REVIEW
from paxcast.revenue.limits.schemas import LimitFilter, LimitMethod, LimitQuery, LimitStatus, LimitTable
from paxcast_models.control.problem import Prices

REFRESH = results.job(LIMITS[LimitMethod.AUTO], schemas.RefreshLimits)

_NAMES = list(SeriesNames.model_fields)
_LEGS_AT_ONCE = 1000


def find(conn: Connection, wanted: LimitFilter) -> pl.DataFrame:
    """The fields of `BookingLimit`, by series and date."""
    rows = results.read(conn, LIMITS[wanted.method], "limits", wanted.departures())
    return rows[list(schemas.BookingLimit.model_fields)]


def by_gain(conn: Connection, wanted: LimitFilter) -> pl.DataFrame:
    """The fields of `DepartureLimits`, the largest gain first."""
    status, given_up = pl.col("status"), pl.col("seats_left") - pl.col("seats_available")
    product = pl.format("{}-{} {}", "origin", "destination", "fare_class").str.strip_chars("- ").replace("", None)
    named = pl.format("{}. {}", product, "reason")
    departures = _by_departure(
        _sharing_seats(conn, LIMITS[wanted.method], "limits", wanted),
        expected_gain=pl.max("expected_gain"),
        closed=(status == LimitStatus.CLOSED.value).sum(),
        limited=(status == LimitStatus.LIMITED.value).sum(),
        reason=pl.coalesce(pl.when(given_up > 0).then(named), "reason").get(given_up.fill_null(-1).arg_max()),
    )
    return departures.sort("expected_gain", descending=True, nulls_last=True, maintain_order=True)


def review(conn: Connection, wanted: LimitFilter) -> pl.DataFrame:
    """The fields of `DepartureReview`, for the latest departures that have left."""
    lost = pl.col("turned_away")
    return _by_departure(
        _sharing_seats(conn, REVIEW, "review", wanted),
        closed_products=(pl.col("days_closed") > 0).sum(),
        empty_while_closed=pl.max("empty_while_closed"),
        turned_away=lost.sum().round(2),
        revenue_turned_away=pl.when(pl.count("fare") > 0).then((lost * pl.col("fare")).sum().round(2)),
    )


def legs(conn: Connection, wanted: LimitFilter) -> pl.DataFrame:
    """The legs that have bid prices, along each line. `with_bid_prices` completes the fields of `LegBidPrices`."""
    rows = _sharing_seats(conn, LIMITS[wanted.method], "bid prices", wanted).rename({"leg": "position"})
    return rows.sort("service", "cabin", "departure_date", "position", "origin", "destination")


def with_bid_prices(rows: pl.DataFrame) -> pl.DataFrame:
    left = rows["seats_left"].to_numpy()
    prices = Prices(rows["points"].to_numpy().astype(float), rows["block"].to_numpy())
    lists = pl.Series(prices.at(np.arange(1, left.max(initial=1) + 1)[None])).arr.to_list()
    return rows.with_columns(bid_prices=pl.lit(lists).list.head(pl.col("seats_left")))[
        list(schemas.LegBidPrices.model_fields)
    ]


def table(conn: Connection, wanted: LimitFilter, which: LimitTable) -> Iterator[pl.DataFrame]:
    """The rows of a file, in parts. Bid prices have one for each leg and number of seats left."""
    if which != LimitTable.BID_PRICES:
        read = {LimitTable.PRODUCTS: find, LimitTable.DEPARTURES: by_gain, LimitTable.REVIEW: review}[which]
        return iter([read(conn, wanted)])
    rows, by_seats = (
        legs(conn, wanted),
        {"seats_left": pl.int_ranges(1, pl.col("seats_left") + 1), "bid_price": pl.col("bid_prices")},
    )
    return (
        with_bid_prices(part).with_columns(**by_seats).drop("bid_prices").explode(*by_seats, empty_as_null=False)
        for part in (rows.iter_slices(_LEGS_AT_ONCE) if rows.height else [rows])
    )


def page(conn: Connection, query: LimitQuery, rows: pl.DataFrame) -> tuple[dict[str, Any], pl.DataFrame]:
    """The fields of `LimitPaging`, and the part of `rows` that `query` asks for."""
    used, end = context.of(conn, query.as_of), query.offset + query.limit
    heading = {"as_of": used.as_of, "method": query.method, "model_version": used.model_version, "total": rows.height}
    return heading | {"next_offset": end if end < rows.height else None}, rows.slice(query.offset, query.limit)


def _sharing_seats(conn: Connection, output: Output, name: str, wanted: LimitFilter) -> pl.DataFrame:
    """The named rows of the wanted dates, for the matching series and all that share their seats."""
    used = context.of(conn, wanted.as_of)
    roster = markets.roster(conn, used.as_of)
    ids = roster.matching(wanted)
    rows = results.frame(conn, output, name, used, roster.markets(ids))
    # A leg has the id of only one of its series, so the limits say whose seats it has.
    members = results.frame(conn, output, "limits", used, roster.markets(ids)) if output.tables else rows
    inventories = members.filter(pl.col("series_id").is_in(ids))["inventory_id"].unique()
    rows = rows.filter(
        pl.col("inventory_id").is_in(inventories.implode()),
        pl.col("departure_date").is_between(*wanted.departures().span()),
    )
    return rows.join(
        roster.names.select("series_id", *(one for one in _NAMES if one not in rows)),
        on="series_id",
        maintain_order="left",
    )


def _by_departure(rows: pl.DataFrame, **figures: pl.Expr) -> pl.DataFrame:
    names = {
        name: pl.when(pl.col(name).str.to_lowercase().n_unique() == 1).then(pl.first(name)).otherwise(pl.lit(""))
        for name in _NAMES
    }
    found = rows.group_by("inventory_id", "departure_date").agg(**names, **figures)
    return found.select(*_NAMES, "departure_date", *figures).sort(*_NAMES, "departure_date")
