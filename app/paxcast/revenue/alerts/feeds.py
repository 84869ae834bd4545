"""Whether last night's data arrived."""

from datetime import date

from sqlalchemy import Connection, func, select

from paxcast.data.sales import curves, tables
from paxcast.data.trips import histories
from paxcast.platform import clock
from paxcast.revenue.alerts.schemas import Feed, Feeds


def status(conn: Connection) -> Feeds:
    latest, curve = curves.latest_day(conn), tables.curves.c
    day = latest or clock.today()
    # Asked series by series, both questions are answered from the primary key.
    on_sale = select(curve.series_id).where(curve.series_id == tables.series.c.id, curve.departure_date > day)
    counted = select(func.count()).select_from(tables.series)
    return Feeds(
        sales=_feed(latest),
        trips=_feed(histories.latest_day(conn)),
        series_on_sale=conn.execute(counted.where(on_sale.exists())).scalar_one(),
        series_reported=conn.execute(counted.where(on_sale.where(curve.last_observed >= day).exists())).scalar_one(),
    )


def _feed(latest: date | None) -> Feed:
    return Feed(latest_day=latest, days_late=max((clock.today() - latest).days - 1, 0) if latest else None)
