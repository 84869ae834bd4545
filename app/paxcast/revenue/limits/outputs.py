"""A market's booking limits, and the review of its departed trains."""

from datetime import date
from functools import partial

import polars as pl
from sqlalchemy import Connection

from paxcast.revenue.forecasts.assembly import Loaded
from paxcast.revenue.forecasts.outlooks import with_stops
from paxcast.revenue.forecasts.outputs import Frames, Output, Work
from paxcast.revenue.forecasts.overrides import in_force
from paxcast.revenue.limits import reasons
from paxcast.revenue.limits.schemas import LimitMethod
from paxcast.revenue.limits.tables import booking_limits
from paxcast_models.control import limits, review
from paxcast_models.control.problem import BLOCKS

DAYS = 168  # of past departures: all that a daily service learns from, and 24 of a weekly one

_KEYS = {"series_id": pl.Int64, "inventory_id": pl.Int64, "departure_date": pl.Date}
_LEGS = pl.Schema(
    {**_KEYS, "origin": str, "destination": str, "cabin": str, "leg": int, "seats_left": int, "bid_price": float}
    | {"block": float, "points": pl.Array(pl.Float32, BLOCKS)}
)
_REVIEW = pl.Schema({**_KEYS, "fare": float, "days_closed": int, "empty_while_closed": int, "turned_away": float})


def _make_limits(method: LimitMethod, work: Work) -> Frames:
    loaded = work.loaded
    found = limits.booking_limits(loaded.curves, loaded.origin, method, work.extra if work.extra.height else None)
    ends = pl.col("origin", "destination").replace("", None)
    on = pl.concat_str(ends, separator="-", ignore_nulls=True).replace("", "board")
    products = with_stops(loaded, found.products).with_columns(on=on, status=reasons.status())
    return {
        "limits": _with_inventory(loaded, products.with_columns(reason=reasons.reason())),
        "bid prices": _with_inventory(loaded, with_stops(loaded, found.legs)),
    }


def _make_review(work: Work) -> Frames:
    return {"review": _with_inventory(work.loaded, review.review(work.loaded.curves, work.loaded.origin))}


def _with_inventory(loaded: Loaded, rows: pl.DataFrame) -> pl.DataFrame:
    members = pl.DataFrame({"series_id": loaded.curves.ids, "seats": [one.inventory for one in loaded.curves.members]})
    return rows.join(members.select("series_id", inventory_id=pl.min("series_id").over("seats")), on="series_id")


def _overrides(conn: Connection, as_of: date) -> pl.DataFrame:
    return in_force.read(conn, as_of).drop("override_reason").cast({"series_id": pl.Int64})


# Only `auto` has a job that stores its rows. The others are worked out when they are asked for.
LIMITS = {
    method: Output(
        f"{method} limits",
        {"limits": booking_limits},
        partial(_make_limits, method),
        _overrides,
        {"bid prices": _LEGS},
        uses_model=False,
        days=DAYS,
    )
    for method in LimitMethod
}
REVIEW = Output("review", {}, _make_review, packed={"review": _REVIEW}, uses_model=False, days=DAYS)
