"""The alerts of the latest day with sales, as a frame that a job keeps for every process."""

import polars as pl
from sqlalchemy import Connection

from paxcast.data.sales import curves
from paxcast.platform import clock
from paxcast.platform.jobs.context import Job, JobKind, Save
from paxcast.platform.store import derived, revisions
from paxcast.revenue.alerts.schemas import AlertKind, FindAlerts
from paxcast.revenue.forecasts import markets
from paxcast_models import alerts
from paxcast_models.booking.seasons import day_number

FEED_KINDS = [AlertKind.STALE, AlertKind.FROZEN, AlertKind.GLITCH]
PER_SERIES = 3  # of each kind: a series that is off as a whole must not fill the list

_NAME = "alerts"


def current(conn: Connection) -> pl.DataFrame:
    """The columns of `alerts.SCHEMA`, most seats first, with an `id` and the `members` that a feed's alert is about."""
    return derived.frame(conn, _NAME, _stamp(conn), lambda: _find(conn))


def _stamp(conn: Connection) -> str:
    return f"{revisions.stamp(conn, 'sales', 'calendar')} {curves.latest_day(conn)}"


def _find(conn: Connection) -> pl.DataFrame:
    as_of = curves.latest_day(conn) or clock.today()
    shards = markets.shards(conn, markets.roster(conn, as_of).markets(), as_of, alerts.HISTORY)
    parts = markets.each(conn, shards, lambda found: alerts.find_alerts(found, day_number(as_of)))
    return _shortlist(pl.concat([alerts.SCHEMA.to_frame(), *parts]).unique(["kind", "series_id", "day"]))


def _shortlist(found: pl.DataFrame) -> pl.DataFrame:
    """The largest alerts of each series, and a single one for all the series whose feed failed alike on one day."""
    found, is_feed = found.sort("seats", "series_id", "day", descending=True), pl.col("kind").is_in(FEED_KINDS)
    departures = found.filter(~is_feed).group_by("series_id", "kind").head(PER_SERIES)
    feeds = found.filter(is_feed).group_by("kind", "day").agg(pl.col("seats").sum(), members="series_id")
    return (
        pl.concat([departures, feeds], how="diagonal")
        .with_columns(id=pl.concat_str("kind", "day", "series_id", separator="-", ignore_nulls=True))
        .sort("seats", "id", descending=[True, False])
    )


def _run(job: Job, _: FindAlerts) -> Save:
    with job.db.read() as conn:
        stamp, found = _stamp(conn), _find(conn)

    def save(conn: Connection) -> dict[str, object]:
        derived.keep(conn, _NAME, stamp, found)
        return {"alerts": found.height}

    return save


def _is_due(conn: Connection) -> bool:
    return curves.latest_day(conn) is not None and not derived.is_kept(conn, _NAME, _stamp(conn))


JOB = JobKind(FindAlerts, _run, _is_due)
