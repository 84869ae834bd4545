"""How fresh and how complete the stored data is."""

from datetime import date

import polars as pl
from sqlalchemy import Connection

from paxcast.data.sales import curves
from paxcast.data.trips import histories
from paxcast.platform import clock
from paxcast.revenue.alerts import detection
from paxcast.revenue.alerts.schemas import Feed, Feeds, Gap
from paxcast.revenue.forecasts import markets


def status(conn: Connection) -> Feeds:
    latest, on_sale = curves.latest_day(conn), detection.completeness(conn)
    names = markets.roster(conn, latest or clock.today()).names
    gaps = names.join(on_sale.filter(pl.col("missing") > 0), on="series_id", maintain_order="left")
    return Feeds(
        sales=_feed(latest),
        trips=_feed(histories.latest_day(conn)),
        series_on_sale=on_sale.height,
        series_reported=on_sale.height - gaps.height,
        departures_on_sale=on_sale["on_sale"].sum(),
        departures_reported=(on_sale["on_sale"] - on_sale["missing"]).sum(),
        gaps=[Gap(**gap) for gap in gaps.sort("missing", descending=True, maintain_order=True).to_dicts()],
    )


def _feed(latest: date | None) -> Feed:
    return Feed(latest_day=latest, days_late=max((clock.today() - latest).days - 1, 0) if latest else None)
