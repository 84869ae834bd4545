"""Snapshots that are plainly wrong, such as a feed loaded twice.

Each is judged only by what came before it, so the answer is the same on the night and a year later. A real change of
level is ignored for one snapshot, or for MOST_NIGHTS if all of a series' departures made it at once.
"""

import numpy as np

LEAP = 1.7  # a leap multiplies or divides sales by this much,
SUDDEN = 4.0  # in a step this many times the one before
MAJORITY = 0.7  # of a series' departures must leap on one day to reject that day's snapshot
MIN_TICKETS = 30  # smaller moves are never plainly wrong
BEYOND_RECORD = 1.5  # a lone departure's leap is rejected if it lands this far above the best final, or on 0
MIN_FINALS = 14  # before a series has a record
MIN_DEPARTURES = 3  # it takes this many to judge a whole snapshot
MOST_NIGHTS = 7  # for which a feed that stays at its new level is not believed
LONGEST_GAP = 3  # days between snapshots, beyond which real sales could hide a leap back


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

    rejected = (leapers >= np.maximum(MIN_DEPARTURES, MAJORITY * voters)) & (moved >= MIN_TICKETS)
    if rejected.any():
        _follow_leaps(rejected, day_zero, sales)
        for lead in range(leads):
            wrong[lead] |= rejected[day_zero - lead] & ~np.isnan(sales[lead])
    return wrong


def _follow_leaps(rejected: np.ndarray, day_zero: np.ndarray, sales: np.ndarray) -> None:
    """Also reject the snapshots that repeat a rejected one's level, and accept the one that returns from it."""

    def next_change(slot: int, direction: int) -> tuple[int, float]:
        """The series' neighbouring snapshot, and the log of its sales over those of `slot`. NaN if it has none."""
        for other in range(slot + direction, slot + direction * (LONGEST_GAP + 1), direction):
            both = np.arange(*day_zero.searchsorted([max(slot, other), min(slot, other) + len(sales)]))
            pairs = np.array([sales[day_zero[both] - each, both] for each in (slot, other)])
            pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
            if pairs.shape[1] >= MIN_DEPARTURES and pairs.sum(axis=1).all():
                return other, float(np.log(pairs[1].sum() / pairs[0].sum()))
        return slot, np.nan

    followed = -1
    for first in np.flatnonzero(rejected).tolist():
        leap = -next_change(first, -1)[1]
        if first <= followed or not abs(leap) > np.log(LEAP) / 2:
            continue
        followed, change = next_change(first, 1)
        while change / leap > -0.5:  # it has not come halfway back
            rejected[followed] |= followed - first < MOST_NIGHTS
            followed, change = next_change(followed, 1)
        rejected[followed] &= np.isnan(change)


def _records(series: np.ndarray, finals: np.ndarray) -> np.ndarray:
    """The highest final of each series up to each departure."""
    parts = np.split(finals, np.flatnonzero(np.diff(series)) + 1)
    return np.concatenate([np.where(np.cumsum(p == p) >= MIN_FINALS, np.fmax.accumulate(p), np.inf) for p in parts])
