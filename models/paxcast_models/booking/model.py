"""What is learned across series about one measure, be it tickets or revenue."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from paxcast_models import metrics
from paxcast_models.booking import capacity, masked
from paxcast_models.booking.cases import Estimate
from paxcast_models.booking.examples import CONTEXT, FINAL, LINEAR, inputs
from paxcast_models.booking.features import Features
from paxcast_models.booking.intervals import PRIOR, PRIOR_PLAIN, UNTRIED, Errors
from paxcast_models.booking.methods import AUTO, error_scale, estimate
from paxcast_models.booking.pooled import Pooled, Rows, fit_pooled, held_out
from paxcast_models.progress import Progress, silent

BORROWED = 1.5  # how much wider an interval is on borrowed history, even at a known size
MEDIAN, MEAN, LOW, HIGH = range(4)  # the rows of a *band*, an array (4, cases)


@dataclass(frozen=True)
class Report:
    """How a fit went."""

    examples: int
    compared: int  # examples of the latest departures that every method answered, `auto` without being fitted to them
    wape: dict[str, float]  # on those, by method
    blend: list[float]

    @property
    def measured(self) -> bool:
        """Whether there was enough history to test the model on."""
        return bool(self.wape)


@dataclass(frozen=True)
class Model:
    linear: list[str]  # the names of the pooled model's inputs
    context: list[str]
    pooled: Pooled | None
    errors: dict[str, Errors]  # by method

    def predict(self, features: Features, method: str, level: float) -> tuple[np.ndarray, Estimate]:
        """The band of each case, in its own tickets or money and with no ceiling, and the estimate behind it."""
        cases = features.cases
        if method == AUTO:
            found, scale = self._auto(features), features.scale
        else:
            found = estimate(method, cases, features.guess)
            scale = error_scale(found.final, features.guess, features.scale)
        errors = self.errors.get(method, UNTRIED)
        offsets = np.where(
            features.from_finals, _offsets(UNTRIED, cases.lead, level), _offsets(errors, cases.lead, level)
        )
        borrowed = np.hypot(BORROWED * scale, cases.size_error * (found.final - cases.in_hand))
        scale = np.where(cases.source == cases.series, scale, borrowed)
        band, floor = cases.restored(found.final + scale * offsets), capacity.floor(cases)
        # A plain method keeps its textbook answer, however low.
        return np.maximum(band, floor if method == AUTO else np.minimum(floor, band[MEDIAN])), found

    def _auto(self, features: Features) -> Estimate:
        final = features.guess
        if self.pooled:
            columns = inputs(features)
            x = np.column_stack([columns[name] for name in self.linear + self.context])
            correction = self.pooled.predict(Rows(x, len(self.linear), features.cases.lead))
            final = final + np.where(features.from_finals, 0, correction) * features.scale
        return Estimate(final, features.similar.used, features.similar.weights)


def _offsets(errors: Errors, lead: np.ndarray, level: float) -> np.ndarray:
    """The band around a median of 0, in likely errors."""
    ends = [errors.quantile((1 + side * level) / 2, lead) for side in (-1, 1)]
    return np.array([np.zeros(len(lead)), errors.mean(lead), *ends])


def fit_model(
    examples: pl.DataFrame, methods: Sequence[str], seed: int, progress: Progress = silent
) -> tuple[Model, Report]:
    """Learn from `examples` of one measure. Features that never vary, such as missing fares, are left out."""
    varying = [column.name for column in examples if column.min() != column.max()]
    linear, context = ([name for name in varying if name.startswith(kind)] for kind in (LINEAR, CONTEXT))
    day, lead, actual, guess, scale, ceiling = (
        examples[name].to_numpy() for name in ("day", "lead", "actual", "guess", "scale", "ceiling")
    )
    pooled, corrections = None, np.zeros(len(day))
    if AUTO in methods and linear:
        rows = Rows(examples.select(linear + context).to_numpy(order="c"), len(linear), lead)
        pooled, corrections = fit_pooled(rows, (actual - guess) / scale, scale, day, seed, progress)
    examples = examples.with_columns(pl.Series(FINAL + AUTO, (guess + corrections * scale).clip(0, ceiling)))

    errors = {}
    for method in methods:
        final = examples[FINAL + method].to_numpy()
        unit, prior = (scale, PRIOR) if method == AUTO else (error_scale(final, guess, scale), PRIOR_PLAIN)
        asked, error = ~np.isnan(final), masked.ratio(actual - final, unit)
        errors[method] = Errors.fit(error[asked], unit[asked], lead[asked], day[asked], prior)
    return Model(linear, context, pooled, errors), _report(examples, methods, pooled)


def _report(examples: pl.DataFrame, methods: Sequence[str], pooled: Pooled | None) -> Report:
    compared = examples.filter(held_out(examples["day"].to_numpy())).drop_nans([FINAL + method for method in methods])
    scores = compared.select(**{method: metrics.wape("actual", FINAL + method) for method in methods})
    wape = {method: score for method, score in scores.row(0, named=True).items() if score is not None}
    return Report(examples.height, compared.height, wape, pooled.blend.tolist() if pooled else [])
