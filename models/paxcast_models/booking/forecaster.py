"""Fitting, and the one path by which every forecast is made, live or in a backtest."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import polars as pl

from paxcast_models import metrics
from paxcast_models.booking import capacity, masked
from paxcast_models.booking.cases import Cases, Estimate
from paxcast_models.booking.curves import HISTORY
from paxcast_models.booking.examples import CONTEXT, FINAL, LINEAR, inputs
from paxcast_models.booking.features import Features
from paxcast_models.booking.intervals import PRIOR, PRIOR_PLAIN, UNTRIED, Errors
from paxcast_models.booking.methods import AUTO, error_scale, estimate
from paxcast_models.booking.pooled import Pooled, Rows, fit_pooled, held_out
from paxcast_models.progress import Progress, silent

MAX_EXAMPLES = 40_000
BORROWED = 1.5  # how much wider an interval is on borrowed history


@dataclass(frozen=True)
class Forecast:
    """One entry per case, in tickets. NaN where there is no history, and the last three where there is no capacity."""

    final: np.ndarray  # the median
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    used: np.ndarray  # (n, cases): the past departures that it rests on
    weights: np.ndarray
    seats: np.ndarray
    sell_out: np.ndarray  # a probability
    demand: np.ndarray  # the mean that would be sold with unlimited seats

    def where(self, chosen: np.ndarray) -> "Forecast":
        return Forecast(*(getattr(self, field.name)[..., chosen] for field in fields(self)))


@dataclass(frozen=True)
class Report:
    """How a fit went."""

    examples: int
    compared: int  # examples of the latest departures that every method answered, `auto` without being fitted to them
    wape: dict[str, float]  # on those, by method
    blend: list[float]


@dataclass(frozen=True)
class Forecaster:
    """What is learned across series. All else is read from the curves, so a new snapshot counts at once."""

    signs: list[str]  # the names of the pooled model's inputs
    context: list[str]
    pooled: Pooled | None
    errors: dict[str, Errors]  # by method

    def forecast(self, cases: Cases, features: Features, method: str, level: float) -> Forecast:
        """Forecast `cases` by `method`, with intervals that hold the share `level` of finals."""
        if method == AUTO:
            found, scale, ceiling = self._auto(cases, features), features.scale, features.ceiling
        else:
            found, ceiling = estimate(method, cases, features.guess), np.full(len(cases), np.inf)
            scale = error_scale(found.final, features.guess, features.scale)
        errors, lead = self.errors.get(method, UNTRIED), cases.lead
        scale = np.where(cases.source == cases.series, scale, BORROWED * scale)

        def tickets(error: np.ndarray | float) -> np.ndarray:
            return np.asarray((found.final + scale * error).clip(0, ceiling) * cases.size)

        final, mean = tickets(0), tickets(errors.mean(lead))
        low, high = (tickets(errors.quantile((1 + side * level) / 2, lead)) for side in (-1, 1))
        seats = sell_out = demand = cases.curves.seats(cases.departure, lead)
        if not np.isnan(seats).all():
            sell_out = errors.chance_above((capacity.FULL * seats / cases.size - found.final) / scale, lead)
            demand = mean + sell_out * capacity.turned_away(cases) * cases.size
        return Forecast(final, mean, low, high, found.used, found.weights, seats, sell_out, demand)

    def _auto(self, cases: Cases, features: Features) -> Estimate:
        final = features.guess
        if self.pooled:
            columns = inputs(features)
            rows = Rows(
                np.column_stack([columns[name] for name in self.signs + self.context]), len(self.signs), cases.lead
            )
            final = final + np.where(features.from_finals, 0, self.pooled.predict(rows)) * features.scale
        return Estimate(final, features.similar.used, features.similar.weights)


def known_at(examples: pl.DataFrame, as_of: int) -> pl.DataFrame:
    """The examples that a fit at `as_of` uses, sorted so that sharding cannot change the fit."""
    known = examples.filter(pl.col("day") <= as_of, pl.col("origin") > as_of - HISTORY)
    return known.sort("draw", "day", "lead", "actual", "guess", "scale").head(MAX_EXAMPLES)


def fit(
    examples: pl.DataFrame, methods: Sequence[str], as_of: int, seed: int = 0, progress: Progress = silent
) -> tuple[Forecaster, Report]:
    """Learn from the examples that had departed by `as_of`."""
    known = known_at(examples, as_of)
    signs, context = ([name for name in known.columns if name.startswith(kind)] for kind in (LINEAR, CONTEXT))
    day, lead, actual, guess, scale, ceiling = (
        known[name].to_numpy() for name in ("day", "lead", "actual", "guess", "scale", "ceiling")
    )
    rows = Rows(known.select(signs + context).to_numpy(order="c"), len(signs), lead)
    pooled, corrections = None, np.zeros(len(day))
    if AUTO in methods:
        pooled, corrections = fit_pooled(rows, (actual - guess) / scale, scale, day, seed, progress)
    known = known.with_columns(pl.Series(FINAL + AUTO, (guess + corrections * scale).clip(0, ceiling)))

    errors = {}
    for method in methods:
        final = known[FINAL + method].to_numpy()
        unit, prior = (scale, PRIOR) if method == AUTO else (error_scale(final, guess, scale), PRIOR_PLAIN)
        asked, error = ~np.isnan(final), masked.ratio(actual - final, unit)
        errors[method] = Errors.fit(error[asked], unit[asked], lead[asked], day[asked], prior)
    return Forecaster(signs, context, pooled, errors), _report(known, methods, pooled)


def _report(known: pl.DataFrame, methods: Sequence[str], pooled: Pooled | None) -> Report:
    compared = known.filter(held_out(known["day"].to_numpy())).drop_nans([FINAL + method for method in methods])
    scores = compared.select(**{method: metrics.wape("actual", FINAL + method) for method in methods})
    wape = {method: score for method, score in scores.row(0, named=True).items() if score is not None}
    return Report(known.height, compared.height, wape, pooled.blend.tolist() if pooled else [])
