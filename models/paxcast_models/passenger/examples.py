"""Rows to learn from: passengers who were low value on a past day, and whether they were high value a window later."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from paxcast_models.calendar import Calendar
from paxcast_models.errors import Remedy, UnfitData
from paxcast_models.passenger.features import Columns, as_columns, passenger_features, take
from paxcast_models.passenger.inputs import make_inputs
from paxcast_models.passenger.labels import ValueRule
from paxcast_models.passenger.lifetime import LifetimeModel
from paxcast_models.passenger.settings import Settings
from paxcast_models.progress import Progress

MIN_PER_CLASS = 10
_SLACK = 0.96  # A first window may be a little short, as when nobody travelled on the first days of the records.
_HELD_OUT = 0.4
_ENOUGH_ROWS = 60_000


@dataclass(frozen=True)
class LabelledRows:
    inputs: Columns
    rises: NDArray[np.bool_]
    passenger: NDArray[np.intp]
    """Each row's place among all passengers, in order of id."""

    def __len__(self) -> int:
        return len(self.rises)

    def take(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "LabelledRows":
        return LabelledRows(take(self.inputs, rows), self.rises[rows], self.passenger[rows])

    def rarer_class(self) -> int:
        return int(min(self.rises.sum(), (~self.rises).sum()))

    def balanced(self, most: int, rng: np.random.Generator) -> "LabelledRows":
        """As many rows of each class, drawn at random, and at most `most` in all."""
        each = min(self.rarer_class(), most // 2)
        return self.take(np.concatenate([rng.permutation(np.flatnonzero(self.rises == c))[:each] for c in (1, 0)]))


@dataclass(frozen=True)
class Cutoff:
    """Everyone with a trip in the window that ends on `day`, and what became of them."""

    day: date
    window_days: int
    features: Columns
    value: NDArray[np.float64]
    high: NDArray[np.bool_]
    high_later: NDArray[np.bool_]
    rows: LabelledRows
    """Those who were low value."""


@dataclass(frozen=True)
class Examples:
    cutoffs: list[Cutoff]
    """The first is one window before `as_of`."""
    training: LabelledRows
    validation: LabelledRows
    """Rows of the first cut-off."""
    forward: bool
    """Whether all of `training` was known on that day. If not, it leaves out the passengers of `validation`."""
    everything: LabelledRows
    standard: ValueRule
    lifetime: LifetimeModel
    """These two are as of `as_of`."""

    @classmethod
    def gather(
        cls, trips: pl.DataFrame, as_of: date, settings: Settings, calendar: Calendar, progress: Progress
    ) -> Self:
        """Nothing after `as_of` is looked at."""
        trips = trips.filter(pl.col("departure_date") <= as_of)
        window, seed = settings.window_days, settings.seed
        _require_history(trips, as_of, window)

        @cache
        def features_on(day: date, window_days: int) -> Columns:
            return as_columns(passenger_features(trips, day, window_days, calendar))

        def look_back(day: date, window_days: int) -> Cutoff | None:
            everyone = features_on(day, window_days)
            active = np.flatnonzero(everyone["trips"] > 0)
            if not len(active):
                return None
            standard = ValueRule.fit(everyone, settings.labels, seed)
            now, later = take(everyone, active), take(features_on(day + timedelta(window_days), window_days), active)
            high, high_later = standard.is_high(now), standard.is_high_later(later, window_days, seed)
            inputs = make_inputs(now, standard, window_days, lifetime.in_windows_of(window_days / window))
            rows = LabelledRows(inputs, high_later, active).take(~high)
            return Cutoff(day, window_days, now, standard.value(now), high, high_later, rows)

        today = features_on(as_of, window)
        standard = ValueRule.fit(today, settings.labels, seed)
        # One fit serves every cut-off: BG/NBD finds more leavers in a longer history, so refitted chances would drift.
        lifetime = LifetimeModel.fit(today, window, np.random.default_rng(seed))
        plan = plan_cutoffs(standard.history_days, window, settings.preset == "paper")
        cutoffs: list[Cutoff] = []
        for done, (days_back, window_days) in enumerate(plan):
            progress(done / len(plan), "Working out who rose in the past")
            cutoff = look_back(as_of - timedelta(days_back), window_days)
            if not cutoffs:
                _require_both_classes(cutoff, as_of - timedelta(days_back))
            cutoffs += [cutoff] if cutoff else []

        everything, rng = _pooled(cutoffs), np.random.default_rng(seed)
        return cls(cutoffs, *_split(cutoffs, everything, rng), everything, standard, lifetime)


def plan_cutoffs(history_days: int, window_days: int, whole_windows: bool) -> list[tuple[int, int]]:
    """Each cut-off's days before `as_of`, and its window.

    With under three windows of history, no cut-off has as much behind it as today's passengers have. Half-length
    windows then add some that do.
    """
    halves = (2, 4) if whole_windows else (2, 3, 4, 5, 6)
    backs = [window_days * n // 2 for n in halves]
    plan = [(back, window_days) for back in backs if back == window_days or history_days - back >= _SLACK * window_days]
    if not whole_windows and (2 * window_days, window_days) not in plan:
        half = window_days // 2
        plan += [(n * half, half) for n in (1, 2, 3) if history_days - n * half >= 1.5 * half]
    return plan


def _split(
    cutoffs: list[Cutoff], everything: LabelledRows, rng: np.random.Generator
) -> tuple[LabelledRows, LabelledRows, bool]:
    latest = cutoffs[0]
    known_then = [cutoff for cutoff in cutoffs if cutoff.day + timedelta(cutoff.window_days) <= latest.day]
    if any(cutoff.window_days == latest.window_days for cutoff in known_then):
        earlier = _pooled(known_then)
        if earlier.rarer_class() >= MIN_PER_CLASS:
            return earlier, latest.rows, True
    classes = [rng.permutation(np.flatnonzero(latest.rows.rises == rises)) for rises in (True, False)]
    validation = latest.rows.take(np.sort(np.concatenate([rows[: round(_HELD_OUT * len(rows))] for rows in classes])))
    return everything.take(~np.isin(everything.passenger, validation.passenger)), validation, False


def _pooled(cutoffs: list[Cutoff]) -> LabelledRows:
    """The rows of as many of the cut-offs as make enough. Later ones come first, being most like today."""
    parts: list[LabelledRows] = []
    for cutoff in cutoffs:
        if sum(map(len, parts)) < _ENOUGH_ROWS:
            parts.append(cutoff.rows)
    return LabelledRows(
        {name: np.concatenate([part.inputs[name] for part in parts]) for name in parts[0].inputs},
        np.concatenate([part.rises for part in parts]),
        np.concatenate([part.passenger for part in parts]),
    )


def _require_history(trips: pl.DataFrame, as_of: date, window_days: int) -> None:
    if trips.is_empty():
        raise UnfitData(f"There are no trips up to {as_of} to train on.")
    first, last = trips.select(first=pl.min("departure_date"), last=pl.max("departure_date")).row(0)
    if (as_of - last).days > max(window_days // 10, 3):
        raise UnfitData(
            f"The trips up to {as_of} end on {last}, so who rose by then is unknown.",
            Remedy("Train as of their last day", option="as_of", value=str(last)),
        )
    days = (as_of - first).days + 1
    if days < (1 + _SLACK) * window_days:
        raise UnfitData(
            f"Training needs {2 * window_days} days of trips, has {days}.",
            Remedy("Use a shorter window", option="window_days", value=str(days // 2)),
        )


def _require_both_classes(cutoff: Cutoff | None, day: date) -> None:
    low, rose = (len(cutoff.rows), int(cutoff.rows.rises.sum())) if cutoff else (0, 0)
    if min(rose, low - rose) < MIN_PER_CLASS:
        raise UnfitData(
            f"Too few passengers to learn from: of the {low:,} who were low value on {day}, {rose:,} rose. Training "
            f"needs at least {MIN_PER_CLASS} who rose and {MIN_PER_CLASS} who did not.",
            Remedy("Import more trips, or try a window of another length"),
        )
