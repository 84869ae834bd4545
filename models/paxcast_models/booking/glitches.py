"""Snapshots that are plainly wrong, such as a feed loaded twice.

Each is judged only by what came before it, so the answer is the same on the night and a year later. The snapshot that
follows is accepted, so a real change of level is ignored for one snapshot at most.
"""

import numpy as np

LEAP = 1.7  # a leap multiplies or divides sales by this much,
SUDDEN = 4.0  # in a step this many times the one before
MAJORITY = 0.7  # of a series' departures must leap on one day to reject that day's snapshot
MIN_TICKETS = 30  # smaller moves are never plainly wrong
BEYOND_RECORD = 1.5  # a lone departure's leap is rejected if it lands this far above the best final, or on 0
MIN_FINALS = 14  # before a series has a record


def find_glitches(series: np.ndarray, day: np.ndarray, sales: np.ndarray) -> np.ndarray:
    """Mark the wrong cells of `sales` (leads, departures). Departures are sorted by series, then day."""
    leads, size = sales.shape
    wrong = np.zeros(sales.shape, bool)
    if not size:
        return wrong
    day_zero = series.astype(np.int64) * (np.ptp(day) + leads) + day - day.min() + leads  # one slot per series and day
    voters, leapers, moved = np.zeros((3, day_zero.max() + 1), np.float32)
    records = _records(series, sales[0])
    before, step_before = np.full(size, np.nan, np.float32), np.zeros(size, np.float32)
    for lead in range(leads - 1, -1, -1):
        now, slot = sales[lead], day_zero - lead
        step = np.abs(now - before)
        votes = (step >= 0) & (before >= 2)
        voters[slot] += votes
        leaps = np.flatnonzero(
            votes & (step > SUDDEN * step_before) & ((now >= LEAP * before) | (before >= LEAP * now))
        )
        leapers[slot[leaps]] += 1
        moved[slot[leaps]] += step[leaps]

        large = leaps[step[leaps] >= MIN_TICKETS]
        departed = np.searchsorted(day_zero, slot[large]) - 1
        record = np.where((departed >= 0) & (series[departed] == series[large]), records[departed], np.inf)
        wrong[lead, large] = (now[large] > BEYOND_RECORD * record) | ((now[large] == 0) & (lead > 0))
        before, step_before = np.where(np.isnan(now), before, now), np.where(np.isnan(step), step_before, step)

    rejected = (leapers >= np.maximum(3, MAJORITY * voters)) & (moved >= MIN_TICKETS)
    if rejected.any():
        for lead in range(leads):
            wrong[lead] |= rejected[day_zero - lead] & ~np.isnan(sales[lead])
    return wrong


def _records(series: np.ndarray, finals: np.ndarray) -> np.ndarray:
    """The highest final of each series up to each departure."""
    parts = np.split(finals, np.flatnonzero(np.diff(series)) + 1)
    return np.concatenate([np.where(np.cumsum(p == p) >= MIN_FINALS, np.fmax.accumulate(p), np.inf) for p in parts])
