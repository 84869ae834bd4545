"""Snapshots that are plainly wrong, such as a feed loaded twice.

Each is judged only by what came before it, so the answer is the same on the night and a year later. A real change of
level is ignored for one snapshot, or for MOST_NIGHTS if all of a series' departures made it at once.
"""

from collections.abc import Iterator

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


def find_glitches(service: np.ndarray, series: np.ndarray, day: np.ndarray, sales: np.ndarray) -> np.ndarray:
    """Mark the wrong cells of `sales` (leads, departures). Departures are sorted by series, then day.

    `service` has a number for each series. A night on which a whole service leaps is judged for all its series at once.
    """
    leads, size = sales.shape
    wrong = np.zeros(sales.shape, bool)
    if not size:
        return wrong
    nights, last_night = np.ptp(day) + leads, day - day.min() + leads - 1
    day_zero = series.astype(np.int64) * nights + last_night  # one slot per series and night
    votes, records = _Votes(len(service) * nights), _records(series, sales[0])
    for lead, now, before, step_before in _steps(sales):
        slot = day_zero - lead
        leaps = votes.add(slot, now, before, step_before)
        large = leaps[np.abs(now[leaps] - before[leaps]) >= MIN_TICKETS]
        departed = np.searchsorted(day_zero, slot[large]) - 1
        record = np.where((departed >= 0) & (series[departed] == series[large]), records[departed], np.inf)
        wrong[lead, large] = (now[large] > BEYOND_RECORD * record) | ((now[large] == 0) & (lead > 0))

    together, returns = _judge_services(service, service[series] * nights + last_night, nights, sales, votes)
    rejected = votes.rejected() & ~together & ~returns
    _follow_leaps(rejected, day_zero, sales)
    rejected |= together
    if rejected.any():
        for lead in range(leads):
            wrong[lead] |= rejected[day_zero - lead] & ~np.isnan(sales[lead])
    return wrong


class _Votes:
    """What the departures of each slot did on its night."""

    def __init__(self, slots: int) -> None:
        self.voters, self.leapers, self.moved, self.now, self.before = np.zeros((5, slots), np.float32)

    def add(self, slot: np.ndarray, now: np.ndarray, before: np.ndarray, step_before: np.ndarray) -> np.ndarray:
        """Count departures that each have a different `slot`, and give the positions of those that leap."""
        step = np.abs(now - before)
        votes = (step >= 0) & (before >= 2)
        (leaps,) = np.nonzero(votes & (step > SUDDEN * step_before) & _apart(now, before, LEAP))
        self.voters[slot] += votes
        self.leapers[slot[leaps]] += 1
        self.moved[slot[leaps]] += step[leaps]
        self.now[slot] += np.where(votes, now, 0)
        self.before[slot] += np.where(votes, before, 0)
        return leaps

    def rejected(self) -> np.ndarray:
        most = np.maximum(MIN_DEPARTURES, MAJORITY * self.voters)
        return np.asarray((self.leapers >= most) & (self.moved >= MIN_TICKETS))


def _apart(one: np.ndarray, other: np.ndarray, factor: float) -> np.ndarray:
    return np.asarray((one >= factor * other) | (other >= factor * one))


def _steps(sales: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
    """From the longest lead on: the lead, its sales, those of the snapshot before, and the size of the step to that."""
    before, step_before = np.full(sales.shape[1], np.nan, np.float32), np.zeros(sales.shape[1], np.float32)
    for lead in range(len(sales) - 1, -1, -1):
        now = sales[lead]
        yield lead, now, before, step_before
        step = np.abs(now - before)
        before, step_before = np.where(np.isnan(now), before, now), np.where(np.isnan(step), step_before, step)


def _judge_services(
    service: np.ndarray, day_zero: np.ndarray, nights: int, sales: np.ndarray, by_series: _Votes
) -> np.ndarray:
    """For each series' slots (2, slots): whether its service's snapshot is wrong, and whether it is back to normal.

    A service's departures vote with the sales of all their series added up, since a thin one leaps by chance. Most of
    its series, and at least two, must have moved too. `day_zero` has one slot per service and night.
    """
    voted = by_series.voters > 0
    moved = voted & _apart(by_series.now, by_series.before, LEAP**0.5)
    voters, movers = np.zeros((2, service.max() + 1, nights))
    np.add.at(voters, service, voted.reshape(-1, nights))
    np.add.at(movers, service, moved.reshape(-1, nights))
    suspect = ((movers >= 2) & (2 * movers > voters)).ravel()
    if not suspect.any():
        return np.zeros((2, len(voted)), bool)

    (slots, train), votes = np.unique(day_zero, return_inverse=True), _Votes(len(suspect))
    for lead, now, before, step_before in _steps(sales):
        both = ~np.isnan(now - before)
        sums = (np.bincount(train, np.where(both, values, 0)) for values in (now, before, step_before))
        votes.add(slots - lead, *sums)
    rejected, order = suspect & votes.rejected(), np.argsort(day_zero, kind="stable")
    returns = _follow_leaps(rejected, day_zero[order], sales[:, order])
    return np.array([found.reshape(-1, nights)[service].ravel() for found in (rejected, returns)])


def _follow_leaps(rejected: np.ndarray, day_zero: np.ndarray, sales: np.ndarray) -> np.ndarray:
    """Also reject the snapshots that repeat a rejected one's level. Accept those that return from it, and mark them."""

    def next_change(slot: int, direction: int) -> tuple[int, float]:
        """The series' neighbouring snapshot, and the log of its sales over those of `slot`. NaN if it has none."""
        for other in range(slot + direction, slot + direction * (LONGEST_GAP + 1), direction):
            both = np.arange(*day_zero.searchsorted([max(slot, other), min(slot, other) + len(sales)]))
            pairs = np.array([sales[day_zero[both] - each, both] for each in (slot, other)])
            pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
            if pairs.shape[1] >= MIN_DEPARTURES and pairs.sum(axis=1).all():
                return other, float(np.log(pairs[1].sum() / pairs[0].sum()))
        return slot, np.nan

    followed, returns = -1, np.zeros_like(rejected)
    for first in np.flatnonzero(rejected).tolist():
        leap = -next_change(first, -1)[1]
        if first <= followed or not abs(leap) > np.log(LEAP) / 2:
            continue
        followed, change = next_change(first, 1)
        while change / leap > -0.5:  # it has not come halfway back
            rejected[followed] |= followed - first < MOST_NIGHTS
            followed, change = next_change(followed, 1)
        returns[followed] = not np.isnan(change)
    rejected &= ~returns
    return returns


def _records(series: np.ndarray, finals: np.ndarray) -> np.ndarray:
    """The highest final of each series up to each departure."""
    parts = np.split(finals, np.flatnonzero(np.diff(series)) + 1)
    return np.concatenate([np.where(np.cumsum(p == p) >= MIN_FINALS, np.fmax.accumulate(p), np.inf) for p in parts])
