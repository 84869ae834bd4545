"""Which departures and feeds are out of the ordinary on one day.

No fitted model is involved, so an analyst can check every alert against the curves.
"""

import numpy as np
import polars as pl

from paxcast_models.alerts.departures import departure_alerts, stopped_alerts
from paxcast_models.alerts.feeds import COMPLETENESS, completeness, feed_alerts
from paxcast_models.alerts.table import HISTORY, SCHEMA
from paxcast_models.booking import masked
from paxcast_models.booking.curves import Curves

__all__ = ["COMPLETENESS", "SCHEMA", "completeness", "find_alerts"]


def find_alerts(curves: Curves, origin: int, status: np.ndarray) -> pl.DataFrame:
    """At most one alert for each departure after `origin`, and one for each series' feed, as `SCHEMA` has them.

    `status` (departures,) is each departure's `Status` at `origin`.
    """
    feeds = feed_alerts(curves, origin, status)
    departures = departure_alerts(curves, origin).join(
        feeds.filter(cause="glitch").select("series_id", cause=pl.lit("jump")), on=["series_id", "cause"], how="anti"
    )
    found = pl.concat([feeds, stopped_alerts(curves, origin, status), departures])
    fare = pl.col("series_id").replace_strict(curves.ids, _usual_fares(curves, origin), return_dtype=pl.Float64)
    return found.with_columns(revenue=(pl.col("seats") * fare).fill_nan(None))


def _usual_fares(curves: Curves, origin: int) -> np.ndarray:
    """Revenue over tickets (series,) of the recent and the open departures. NaN without fares."""
    if curves.in_money is None:
        return np.full(len(curves.ids), np.nan)
    recent = np.flatnonzero(curves.day[:-1] > origin - HISTORY)
    lead = curves.last_snapshot(recent, origin)
    revenue, tickets = curves.in_money.at(recent, lead), curves.at(recent, lead)
    known = ~np.isnan(revenue + tickets)
    series = curves.series[recent][known]
    return masked.ratio(*(np.bincount(series, values[known], len(curves.ids)) for values in (revenue, tickets)))
