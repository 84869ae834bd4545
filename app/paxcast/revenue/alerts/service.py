"""Listing and acknowledging alerts."""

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
from paxcast.revenue.alerts.schemas import Alert, AlertList, AlertQuery
from paxcast.revenue.alerts.tables import acknowledgements
from paxcast.revenue.forecasts.departures import search
from paxcast_models.alerts import HISTORY

RAISED_AGAIN = 2  # an acknowledged alert returns when this many times the seats are at stake


def list_alerts(conn: Connection, query: AlertQuery) -> AlertList:
    alerts = _with_acknowledgements(conn).filter(pl.col("acknowledged_at").is_not_null() == query.acknowledged)
    if query.search:
        about = pl.coalesce("members", pl.concat_list("series_id"))
        alerts = alerts.filter(about.list.eval(pl.element().is_in(search.series_ids(conn, query.search))).list.any())
    if query.series_id is not None:
        alerts = alerts.filter(series_id=query.series_id)
    if query.departure_date:
        alerts = alerts.filter(pl.col("members").is_null(), day=query.departure_date)
    chosen = alerts.filter(kind=query.kind) if query.kind else alerts
    return AlertList(
        as_of=curves.latest_day(conn),
        total=chosen.height,
        by_kind=dict(alerts["kind"].value_counts().sort("kind").rows()),
        results=_explained(conn, chosen.slice(query.offset, query.limit)),
    )


def acknowledge(db: Database, alert_id: str) -> Alert:
    """Take an alert off everybody's list, until it grows `RAISED_AGAIN` times as large."""
    with db.read() as conn:
        found, as_of = detection.current(conn).filter(id=alert_id), curves.latest_day(conn)
        if found.is_empty() or as_of is None:
            raise NotFound("There is no such alert. Newer sales may have cleared it.")
        seen = {"acknowledged_by": audit.actor.get(), "acknowledged_at": clock.now()}
        [alert] = _explained(conn, found.with_columns(**{name: pl.lit(value) for name, value in seen.items()}))
    with db.write() as conn:
        lock(conn, "acknowledgements")
        reopen(conn, alert_id)
        conn.execute(delete(acknowledgements).where(acknowledgements.c.day < as_of - timedelta(HISTORY)))
        row = {"alert_id": alert_id, "seats": found["seats"].item(), "day": found["day"].item()}
        conn.execute(insert(acknowledgements).values(row | seen))
    return alert


def reopen(conn: Connection, alert_id: str) -> None:
    conn.execute(delete(acknowledgements).filter_by(alert_id=alert_id))


def _with_acknowledgements(conn: Connection) -> pl.DataFrame:
    seen = bulk.read(conn, select(acknowledgements))
    alerts = detection.current(conn).join(
        seen, left_on="id", right_on="alert_id", how="left", suffix="_then", maintain_order="left"
    )
    stands = pl.col("seats") < RAISED_AGAIN * pl.col("seats_then").clip(1)
    return alerts.with_columns(pl.when(stands).then(pl.col("acknowledged_by", "acknowledged_at")))


def _explained(conn: Connection, alerts: pl.DataFrame) -> list[Alert]:
    rows = alerts.to_dicts()
    named = [(row["members"] or [row["series_id"]])[: wording.NAMED] for row in rows]
    found = series.find(conn, ids={series_id for ids in named for series_id in ids})
    names = found.drop("revision").rows_by_key("series_id", named=True, unique=True)
    holidays = calendars.load(conn).holidays(row["day"].year for row in rows)
    explained = []
    for row, ids in zip(rows, named, strict=True):
        if row["members"]:
            labels = [wording.series_label(names[series_id]) for series_id in ids]
            about = dict.fromkeys([*series.NAMES, "departure_date"])
            why = wording.about_feed(row["kind"], row["day"], labels, len(row["members"]))
        else:
            about = names[row["series_id"]] | {"departure_date": row["day"]}
            why = wording.about_departure(row, holidays.get(row["day"]))
        explained.append(Alert.model_validate(row | about | {"why": why, "seats": round(row["seats"])}))
    return explained
