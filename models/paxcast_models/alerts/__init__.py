"""Which departures and feeds are out of the ordinary on one day.

No fitted model is involved, so an analyst can check every alert against the curves.
"""

import polars as pl

from paxcast_models.alerts.departures import departure_alerts
from paxcast_models.alerts.feeds import feed_alerts
from paxcast_models.alerts.table import HISTORY, SCHEMA
from paxcast_models.booking.curves import Curves

__all__ = ["HISTORY", "SCHEMA", "find_alerts"]


def find_alerts(curves: Curves, origin: int) -> pl.DataFrame:
    """At most one alert for each departure on sale at `origin`, and one for each series' feed, as `SCHEMA` has them."""
    if not len(curves.ids):
        return SCHEMA.to_frame()
    return pl.concat([feed_alerts(curves, origin), departure_alerts(curves, origin)])
