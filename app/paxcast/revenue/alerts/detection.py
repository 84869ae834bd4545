"""Finding the alerts of the latest day with sales, a market at a time."""

import numpy as np
import polars as pl
from sqlalchemy import Connection

from paxcast.revenue.alerts.schemas import AlertKind, FindAlerts
from paxcast.revenue.forecasts import context, markets, results
from paxcast.revenue.forecasts.outputs import Frames, Output, Work
from paxcast_models import alerts
from paxcast_models.booking.seasons import day_number

FEED_KINDS = [AlertKind.STALE, AlertKind.FROZEN, AlertKind.GLITCH]

_KIND_OF_CAUSE = {
    "no_seats": AlertKind.CANCELLED,
    "emptied": AlertKind.CANCELLED,
    "left_feed": AlertKind.VANISHED,
    "renumbered": AlertKind.VANISHED,
}


def current(conn: Connection) -> pl.DataFrame:
    """The alerts, most pressing first: the columns of `alerts.SCHEMA`, and these.

    `members` are the ids of the series that it is about, `id` says what happened, and `pace_id` is the id that the
    same surprise would have once it has become a matter of pace.
    """
    kind, cause, day = pl.col("kind"), pl.col("cause"), pl.col("day")
    is_feed, is_stopped = kind.is_in(FEED_KINDS), kind.is_in([AlertKind.CANCELLED, AlertKind.VANISHED])
    names = markets.roster(conn, context.of(conn).as_of).names
    found = (
        _read(conn, "alerts")
        .join(names.select("series_id", "service"), on="series_id")
        .with_columns(kind=cause.replace(_KIND_OF_CAUSE))
        .sort("seats", "series_id", "day", descending=True)
    )
    # One alert serves for all the series whose feed failed alike on one day, or whose train stopped running.
    subject = pl.when(is_feed).then(pl.lit("")).when(is_stopped).then("service").otherwise(pl.format("{}", "series_id"))
    merged = found.group_by("kind", "cause", subject=subject, on=pl.when(cause != "renumbered").then(day)).agg(
        pl.col("days_before", "observed", "usual").first(),
        day=day.max(),
        seats=pl.sum("seats"),
        revenue=pl.when(pl.col("revenue").count() > 0).then(pl.sum("revenue")),
        series_id=pl.when(~is_feed.first()).then(pl.min("series_id")),
        members=pl.col("series_id").unique(maintain_order=True),
    )
    is_jump = kind == AlertKind.JUMP
    fell = (kind == AlertKind.BEHIND) | (is_jump & (pl.col("observed") < pl.col("usual").fill_null(0)))
    pace = pl.when(fell).then(pl.lit(AlertKind.BEHIND)).otherwise(pl.lit(AlertKind.AHEAD))
    return merged.with_columns(
        id=_joined(kind, day, "series_id", pl.when(is_jump).then("days_before")),
        pace_id=pl.when(~is_feed & ~is_stopped).then(_joined(pace, day, "series_id")),
    ).sort(kind == AlertKind.OVERSOLD, "revenue", "seats", "id", descending=[True, True, True, False], nulls_last=True)


def completeness(conn: Connection) -> pl.DataFrame:
    """The columns of `alerts.COMPLETENESS`, for every series on sale."""
    return _read(conn, "completeness")


def _joined(*parts: pl.Expr | str) -> pl.Expr:
    return pl.concat_str(parts, separator="-", ignore_nulls=True)


def _read(conn: Connection, name: str) -> pl.DataFrame:
    used = context.of(conn)
    return results.frame(conn, OUTPUT, name, used, markets.roster(conn, used.as_of).markets())


def _make(work: Work) -> Frames:
    curves, origin = work.loaded.curves, day_number(work.as_of)
    status = work.loaded.departures.status(np.arange(len(curves.day) - 1), origin)
    own = pl.col("series_id").is_in([member.id for member in curves.members if not member.sponsor_only])
    return {
        "alerts": alerts.find_alerts(curves, origin, status).filter(own),
        "completeness": alerts.completeness(curves, origin, status).filter(own),
    }


OUTPUT = Output(
    "alerts", {}, _make, packed={"alerts": alerts.SCHEMA, "completeness": alerts.COMPLETENESS}, uses_model=False
)
JOB = results.job(OUTPUT, FindAlerts)
