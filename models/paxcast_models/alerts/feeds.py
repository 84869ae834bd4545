"""Whether a series' latest snapshot is missing, in whole or in part, repeats the one before, or is plainly wrong."""

import numpy as np
import polars as pl

from paxcast_models.alerts.table import FRESH, HISTORY, MIN_SEATS, alerts_where
from paxcast_models.booking import masked
from paxcast_models.booking.curves import Curves
from paxcast_models.booking.departures import Status

LONG_GAP = 0.9  # the quantile of a series' gaps between snapshots, after which the next is late
QUIET_DAY = 0.1  # the quantile of its daily sales, which must be well above zero for a repeat to be a fault

COMPLETENESS = pl.Schema({"series_id": pl.Int64, "on_sale": pl.Int64, "missing": pl.Int64, "last_seen": pl.Date})


def feed_alerts(curves: Curves, origin: int, status: np.ndarray) -> pl.DataFrame:
    """At most one alert for each series that has departures after `origin`."""
    sound, wrong, moved = _by_age(curves, origin)
    arrived = sound + wrong > 0
    silence = np.where(arrived.any(axis=0), arrived.argmax(axis=0), -1)  # a long-dead series is no news
    ages = np.arange(HISTORY)[:, None]
    next_newer = np.maximum.accumulate(np.where(arrived, ages, -1))[:-1]
    gaps = np.where(arrived[1:] & (next_newer >= 0), ages[1:] - next_newer, np.nan)
    usual_gap = masked.quantile(gaps, LONG_GAP)
    latest = silence, np.arange(len(silence))
    faults = {
        "stale": silence >= usual_gap,
        "glitch": (wrong[latest] > 2) & (sound[latest] == 0) & (silence <= FRESH),
        "frozen": (moved[0] == 0) & (masked.quantile(moved[1:], QUIET_DAY) >= MIN_SEATS),
    }
    on_sale = np.isin(np.arange(len(curves.ids)), curves.series[_awaited(curves, origin, status)])
    # A feed that is out puts at stake the sales that nobody has seen since.
    seats = np.nan_to_num(masked.quantile(moved, 0.5)) * np.maximum(silence, 1)
    frames = [
        alerts_where(cause, raised & on_sale, curves.ids, origin - silence, silence, silence, usual_gap, seats)
        for cause, raised in faults.items()
    ]
    return pl.concat(frames).unique("series_id", keep="first", maintain_order=True)


def completeness(curves: Curves, origin: int, status: np.ndarray) -> pl.DataFrame:
    """For each series on sale, how many of its departures lack the snapshot of `origin`, and when it last had one.

    A departure is due a snapshot unless most earlier ones passed that lead without, as between collection points.
    """
    departures = _awaited(curves, origin, status)
    series, day = curves.series[departures], curves.day[departures]
    lead, last = np.minimum(day - origin, curves.leads), curves.last_snapshot(departures, origin)
    earlier = curves.listed_on(series, day - np.arange(1, HISTORY + 1)[:, None])
    passed = ~np.isnan(curves.known(earlier, lead, np.asarray(origin)))
    taken = passed & ((curves.snapshot_before[lead, earlier] == lead) | curves.glitched[lead, earlier])
    arrived = (last == lead) | curves.glitched[lead, departures]
    missing = ~arrived & (2 * taken.sum(axis=0) >= passed.sum(axis=0))
    seen = np.where(arrived, origin, day - last)
    rows = pl.DataFrame({"series_id": curves.ids[series], "missing": missing, "seen": seen})
    by_series = rows.group_by("series_id").agg(on_sale=pl.len(), missing=pl.sum("missing"), last_seen=pl.max("seen"))
    return by_series.cast(COMPLETENESS)


def _awaited(curves: Curves, origin: int, status: np.ndarray) -> np.ndarray:
    """The departures after `origin` that the feed has shown, and has no known reason to drop."""
    departures = np.flatnonzero((curves.day[:-1] > origin) & np.isin(status, [Status.SCHEDULED, Status.LEFT_FEED]))
    return np.asarray(departures[curves.last_snapshot(departures, origin) < curves.leads])


def _by_age(curves: Curves, origin: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Three (HISTORY, series) tables of the snapshots taken 0, 1, ... days before `origin`.

    They hold the departures with a sound snapshot, those with a glitch, and by how much sales moved in a day.
    """
    departures = np.flatnonzero(curves.day[:-1] > origin - HISTORY)
    age = np.arange(HISTORY + 1)[:, None]
    lead = curves.day[departures] - origin + age
    lead = np.where(lead >= 0, np.minimum(lead, curves.leads), curves.leads)  # the blank lead, once it has left
    is_sound = (curves.snapshot_before[lead, departures] == lead) & (lead < curves.leads)
    steps = np.abs(np.diff(np.where(is_sound, curves.at(departures, lead), np.nan), axis=0))
    slot = (age[:-1] * len(curves.ids) + curves.series[departures]).ravel()

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(slot, values.ravel(), HISTORY * len(curves.ids)).reshape(HISTORY, -1)

    moved = np.where(total(~np.isnan(steps)) > 0, total(np.nan_to_num(steps)), np.nan)
    return total(is_sound[:-1]), total(curves.glitched[lead[:-1], departures]), moved
