"""Alerts on a series' latest snapshot: it is missing, repeats the one before, or is plainly wrong."""

import numpy as np
import polars as pl

from paxcast_models.alerts.table import FRESH, HISTORY, MIN_SEATS, alerts_where
from paxcast_models.booking import masked
from paxcast_models.booking.curves import Curves

LONG_GAP = 0.9  # the quantile of a series' gaps between snapshots, after which the next is late
QUIET_DAY = 0.1  # the quantile of its daily sales, which must be well above zero for a repeat to be a fault


def feed_alerts(curves: Curves, origin: int) -> pl.DataFrame:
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
    on_sale = np.bincount(curves.series[:-1], curves.day[:-1] > origin, len(curves.ids)) > 0
    # A feed that is out puts at stake the sales that nobody has seen since.
    seats = np.nan_to_num(masked.quantile(moved, 0.5)) * np.maximum(silence, 1)
    frames = [
        alerts_where(kind, raised & on_sale, curves.ids, origin - silence, silence, silence, usual_gap, seats)
        for kind, raised in faults.items()
    ]
    return pl.concat(frames).unique("series_id", keep="first", maintain_order=True)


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
