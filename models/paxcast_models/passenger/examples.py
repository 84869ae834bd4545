"""Rows to learn from: everybody who was active on a past day, and what they were worth one window later."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from paxcast_models.errors import Remedy, UnfitData
from paxcast_models.passenger.columns import HISTORY
from paxcast_models.passenger.features import Columns, is_active, is_known, take
from paxcast_models.passenger.inputs import make_inputs
from paxcast_models.passenger.labels import ValueRule, ValueRules
from paxcast_models.passenger.lifetime import LifetimeModel
from paxcast_models.passenger.settings import Settings
from paxcast_models.passenger.sources import Period, Source
from paxcast_models.progress import Progress

MIN_PER_CLASS = 10
_HELD_OUT = 0.4
_ENOUGH_ROWS = 60_000

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class LabelledRows:
    """Every array has shape (rows,)."""

    inputs: Columns
    high: Flags
    high_later: Flags
    next_spend: NDArray[np.float64]
    """As a fraction of the high-value threshold."""
    passenger: NDArray[np.intp]
    """Each row's place among all passengers, in order of id."""

    def __len__(self) -> int:
        return len(self.high)

    def take(self, rows: NDArray[np.intp] | Flags) -> "LabelledRows":
        labels = self.high[rows], self.high_later[rows], self.next_spend[rows]
        return LabelledRows(take(self.inputs, rows), *labels, self.passenger[rows])

    def low(self) -> "LabelledRows":
        return self.take(~self.high)

    def rarer_class(self) -> int:
        return int(min(self.high_later.sum(), (~self.high_later).sum()))

    def varying(self, names: tuple[str, ...]) -> tuple[str, ...]:
        """Those of the inputs that are neither unknown nor the same for everyone."""
        return tuple(name for name in names if np.fmax.reduce(self.inputs[name]) > np.fmin.reduce(self.inputs[name]))


@dataclass(frozen=True)
class Cutoff:
    """Everyone who was active at the start of `period`, and what became of them."""

    period: Period
    features: Columns
    rows: LabelledRows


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
    rules: ValueRules
    lifetime: LifetimeModel | None
    """These two are as of `as_of`. There is no `lifetime` if most feature rows lack a history."""
    today: Columns
    high_today: Flags
    """The inputs of those who are active on `as_of`, and which of them are high value."""

    @classmethod
    def gather(cls, source: Source, settings: Settings, progress: Progress) -> Self:
        """Nothing after the source's `as_of` is looked at."""
        window, features_on = settings.window_days, cache(source.features)
        source.require_history(window)
        today = features_on(source.as_of, window)
        if (rules := ValueRules.fit(today, settings)) is None:
            raise UnfitData(f"Nobody has a trip in the {window} days up to {source.as_of}.")
        # One fit serves every cut-off: BG/NBD finds more leavers in a longer history, so refitted chances would drift.
        has_history, lifetime = np.asarray(is_known(today, HISTORY).all(axis=0)), None
        if has_history.mean() > 0.5:
            lifetime = LifetimeModel.fit(take(today, has_history), window, np.random.default_rng(settings.seed))

        def look_back(period: Period) -> Cutoff | None:
            days = period.window_days
            everyone, own_settings = features_on(period.start, days), replace(settings, window_days=days)
            if (rule := ValueRule.fit(everyone, own_settings)) is None:
                return None
            active = np.flatnonzero(is_active(everyone, days))
            now, later = take(everyone, active), take(features_on(period.end, days), active)
            inputs = make_inputs(now, rule, days, lifetime and lifetime.in_windows_of(days / window))
            next_spend = np.where(is_active(later, days), rule.worth[1] * later["spend"], 0)
            labels = rule.is_high(now), rule.is_high_later(later, own_settings)
            return Cutoff(period, now, LabelledRows(inputs, *labels, next_spend, active))

        periods, cutoffs = source.periods(rules.current.history_days, settings), list[Cutoff]()
        for done, period in enumerate(periods):
            progress(done / len(periods), "Working out who rose in the past")
            cutoff = look_back(period)
            if not cutoffs:
                _require_both_classes(cutoff, period)
            cutoffs += [cutoff] if cutoff else []

        everything, rng = _pooled(cutoffs), np.random.default_rng(settings.seed)
        active = take(today, is_active(today, window))
        now = make_inputs(active, rules.current, window, lifetime), rules.current.is_high(active)
        return cls(cutoffs, *_split(cutoffs, everything, rng), everything, rules, lifetime, *now)


def _split(
    cutoffs: list[Cutoff], everything: LabelledRows, rng: np.random.Generator
) -> tuple[LabelledRows, LabelledRows, bool]:
    latest = cutoffs[0]
    known_then = [cutoff for cutoff in cutoffs if cutoff.period.end <= latest.period.start]
    if any(cutoff.period.window_days == latest.period.window_days for cutoff in known_then):
        earlier = _pooled(known_then)
        if earlier.low().rarer_class() >= MIN_PER_CLASS:
            return earlier, latest.rows, True
    kinds = 2 * latest.rows.high + latest.rows.high_later
    classes = [rng.permutation(np.flatnonzero(kinds == kind)) for kind in range(4)]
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
        np.concatenate([part.high for part in parts]),
        np.concatenate([part.high_later for part in parts]),
        np.concatenate([part.next_spend for part in parts]),
        np.concatenate([part.passenger for part in parts]),
    )


def _require_both_classes(cutoff: Cutoff | None, period: Period) -> None:
    rises = cutoff.rows.low().high_later if cutoff else np.zeros(0, bool)
    if min(rises.sum(), (~rises).sum()) < MIN_PER_CLASS:
        raise UnfitData(
            f"Too few passengers to learn from: of the {len(rises):,} who were low value on {period.start}, "
            f"{rises.sum():,} rose. Training needs at least {MIN_PER_CLASS} who rose and {MIN_PER_CLASS} who did not.",
            Remedy("Import more passengers, or try a window of another length"),
        )
