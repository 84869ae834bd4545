"""The list of alerts, and acknowledging them."""

from collections.abc import Sequence
from datetime import timedelta

import polars as pl
from sqlalchemy import Connection, delete, insert, select

from paxcast.data.calendars import service as calendars
from paxcast.data.sales import curves, series
from paxcast.platform import audit, clock
from paxcast.platform.errors import NotFound
from paxcast.platform.store import bulk
from paxcast.platform.store.database import Database, lock
from paxcast.revenue.alerts import detection, wording
from paxcast.revenue.alerts.schemas import Alert, AlertKind, AlertList, AlertQuery
from paxcast.revenue.alerts.tables import acknowledgements
from paxcast.revenue.forecasts import context, markets
from paxcast.revenue.forecasts.departures import search

RAISED_AGAIN = 2  # an acknowledged alert returns when this many times the seats are at stake
PER_SERIES = 3  # open alerts of each kind: a series that is off as a whole must not fill the list
KEPT = timedelta(56)  # after its departure, for an acknowledgement

_ALWAYS_LISTED = [AlertKind.OVERSOLD, *detection.FEED_KINDS]
_IS_OPEN = pl.col("acknowledged_at").is_null()


def list_alerts(conn: Connection, query: AlertQuery) -> AlertList:
    alerts = _acknowledged(detection.current(conn), _acknowledgements(conn))
    roster = markets.roster(conn, context.of(conn).as_of)
    if query.acknowledged is not None:
        alerts = alerts.filter(query.acknowledged != _IS_OPEN)
    if query.search:
        alerts = alerts.filter(_is_about(search.series_ids(conn, query.search)))
    if query.model_dump(include={*series.NAMES, "series_id"}, exclude_none=True):
        alerts = alerts.filter(_is_about(roster.matching(query)))
    if query.departure_date:
        alerts = alerts.filter(pl.col("series_id").is_not_null(), day=query.departure_date)
    else:
        rank = pl.int_range(pl.len()).over("series_id", "kind", _IS_OPEN)
        alerts = alerts.filter((rank < PER_SERIES) | ~_IS_OPEN | pl.col("kind").is_in(_ALWAYS_LISTED))
    chosen = alerts.filter(kind=query.kind) if query.kind else alerts
    return AlertList(
        as_of=curves.latest_day(conn),
        total=chosen.height,
        by_kind=dict(alerts["kind"].value_counts().sort("kind").rows()),
        results=_explained(conn, chosen.slice(query.offset, query.limit)),
    )


def acknowledge(db: Database, alert_id: str) -> Alert:
    """Take an alert off everybody's list, until it grows `RAISED_AGAIN` times as large.

    If somebody has already, the answer names them.
    """
    with db.read() as conn:
        found, as_of = detection.current(conn).filter(id=alert_id), context.of(conn).as_of
        if found.is_empty():
            raise NotFound("There is no such alert. Newer sales may have cleared it.")
        [alert] = _explained(conn, _acknowledged(found, _acknowledgements(conn)))
    with db.write() as conn:
        lock(conn, "acknowledgements")
        [seen] = _acknowledged(found, _acknowledgements(conn)).select("acknowledged_by", "acknowledged_at").to_dicts()
        if seen["acknowledged_at"] is None:
            seen = {"acknowledged_by": audit.actor.get(), "acknowledged_at": clock.now()}
            replaced = acknowledgements.c.alert_id == alert_id
            conn.execute(delete(acknowledgements).where(replaced | (acknowledgements.c.day < as_of - KEPT)))
            [row] = found.select("pace_id", "seats", "day", alert_id="id").to_dicts()
            conn.execute(insert(acknowledgements).values(row | seen))
    return alert.model_copy(update=seen)


def reopen(conn: Connection, alert_id: str) -> None:
    columns = acknowledgements.c
    conn.execute(delete(acknowledgements).where((columns.alert_id == alert_id) | (columns.pace_id == alert_id)))


def _acknowledgements(conn: Connection) -> pl.DataFrame:
    return bulk.read(conn, select(acknowledgements))


def _acknowledged(alerts: pl.DataFrame, seen: pl.DataFrame) -> pl.DataFrame:
    """`alerts`, with who acknowledged each and when. To have seen a jump is to have seen the pace that it leaves."""
    covered = seen.with_columns(id=pl.concat_list("alert_id", "pace_id").list.unique()).explode("id")
    standing = alerts.join(covered, on="id", suffix="_then").filter(
        pl.col("seats") < RAISED_AGAIN * pl.col("seats_then").clip(1),
        (pl.col("pace_id") == pl.col("pace_id_then")).fill_null(True),  # a corrected snapshot may jump the other way
    )
    latest = standing.group_by("id").agg(pl.col("acknowledged_by", "acknowledged_at").sort_by("acknowledged_at").last())
    return alerts.join(latest, on="id", how="left", maintain_order="left")


def _is_about(series_ids: Sequence[int]) -> pl.Expr:
    return pl.col("members").list.eval(pl.element().is_in(series_ids)).list.any()


def _explained(conn: Connection, alerts: pl.DataFrame) -> list[Alert]:
    rows = alerts.to_dicts()
    names = markets.roster(conn, context.of(conn).as_of).names
    names_of = names.filter(pl.col("series_id").is_in(alerts["members"].explode().implode())).rows_by_key(
        "series_id", named=True, unique=True
    )
    holidays = calendars.load(conn).holidays(row["day"].year for row in rows)
    explained = []
    for row in rows:
        members = [names_of[series_id] for series_id in row["members"]]
        if row["series_id"] is None:
            about = dict.fromkeys([*series.NAMES, "departure_date"])
            why = wording.about_feed(row["kind"], row["day"], members)
        else:
            shared = {name: members[0][name] for name in series.NAMES if len({one[name] for one in members}) == 1}
            about = dict.fromkeys(series.NAMES, "") | shared | {"departure_date": row["day"]}
            why = wording.about_departure(row, holidays.get(row["day"]))
        at_stake = {"seats": round(row["seats"]), "revenue": row["revenue"] and round(row["revenue"], 2)}
        explained.append(Alert.model_validate(row | about | at_stake | {"why": why}))
    return explained
