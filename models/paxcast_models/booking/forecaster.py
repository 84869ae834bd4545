"""Fitting, and the one path by which every forecast is made, live or in a backtest."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import polars as pl

from paxcast_models.booking import capacity, masked, spill
from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import HISTORY
from paxcast_models.booking.features import Features
from paxcast_models.booking.methods import AUTO
from paxcast_models.booking.model import HIGH, LOW, MEAN, MEDIAN, Model, fit_model
from paxcast_models.booking.model import Report as Report
from paxcast_models.progress import Progress, silent, stage

MAX_EXAMPLES = 40_000  # of each measure
REVENUE_CURVES = 0.5  # their weight in the forecast of revenue, against that of tickets at their expected yield
MOST_MISSES = 4.0  # revenue stays within this many of that rule's past errors


@dataclass(frozen=True)
class Forecast:
    """NaN where there is no history, and revenue where there are no fares."""

    tickets: np.ndarray  # (4, cases): the median, the mean, and the interval's two ends
    revenue: np.ndarray
    unbounded: np.ndarray  # (cases,): the mean of tickets before seats were counted
    used: np.ndarray  # (n, cases): the past departures that it rests on
    weights: np.ndarray

    @property
    def final(self) -> np.ndarray:
        return np.asarray(self.tickets[MEDIAN])

    @property
    def mean(self) -> np.ndarray:
        return np.asarray(self.tickets[MEAN])

    @property
    def low(self) -> np.ndarray:
        return np.asarray(self.tickets[LOW])

    @property
    def high(self) -> np.ndarray:
        return np.asarray(self.tickets[HIGH])

    def where(self, chosen: np.ndarray) -> "Forecast":
        return Forecast(*(getattr(self, field.name)[..., chosen] for field in fields(self)))


@dataclass(frozen=True)
class Forecaster:
    """What is learned across series. All else is read from the curves, so a new snapshot counts at once."""

    tickets: Model
    revenue: Model

    def forecast(self, cases: Cases, features: Features, method: str, level: float) -> Forecast:
        """Forecast `cases` by `method`, with intervals that hold the share `level` of finals."""
        unbounded, found = self.tickets.predict(features, method, level)
        tickets = _within_seats(unbounded, features, level) if method == AUTO else unbounded
        revenue = self._revenue(features, method, level, tickets, unbounded)
        if method == AUTO:  # medians do not add up, and series that share seats must
            for band in (tickets, revenue):
                band[MEDIAN] = np.where(cases.legs.shared, band[MEAN], band[MEDIAN])
        return Forecast(_in_order(tickets), _in_order(revenue), unbounded[MEAN], found.used, found.weights)

    def _revenue(
        self, features: Features, method: str, level: float, tickets: np.ndarray, unbounded: np.ndarray
    ) -> np.ndarray:
        """The band of revenue: from its own curves where it has any, and in step with `tickets`."""
        earnings = features.earnings
        if earnings is None:
            return np.full_like(tickets, np.nan)
        at_yield, from_curves = earnings.of_tickets(tickets), np.full_like(tickets, np.nan)
        from_curves[:, earnings.has_history] = self.revenue.predict(features.of_revenue, method, level)[0]
        if method != AUTO:
            return masked.first_known(from_curves, at_yield)
        premium = from_curves - earnings.of_tickets(unbounded)
        premium[[MEDIAN, MEAN]] -= (1 - REVENUE_CURVES) * premium[MEDIAN]
        most = MOST_MISSES * masked.first_known(earnings.miss, np.inf)
        band = at_yield + masked.first_known(premium.clip(-most, most), 0.0)
        return np.asarray(np.maximum(band, np.minimum(capacity.floor(earnings.cases), at_yield)))


def _within_seats(band: np.ndarray, features: Features, level: float) -> np.ndarray:
    """Raise a band of tickets where there are more seats than usual, and cut it to what its legs have left."""
    cases, seats = features.cases, features.seats
    band = np.minimum(spill.with_more_seats(band, features, level), seats.ceiling(cases))
    pickup = band[MEAN] - cases.sold
    kept = masked.first_known(masked.ratio(seats.share_out(pickup), pickup), 1.0)
    return np.asarray(np.where(band > cases.sold, cases.sold + kept * (band - cases.sold), band))


def _in_order(band: np.ndarray) -> np.ndarray:
    return np.array(
        [band[MEDIAN], band[MEAN], np.minimum(band[LOW], band[MEDIAN]), np.maximum(band[HIGH], band[MEDIAN])]
    )


def known_at(examples: pl.DataFrame, as_of: int) -> pl.DataFrame:
    """The examples that a fit at `as_of` uses, sorted so that sharding cannot change the fit."""
    known = examples.filter(pl.col("day") <= as_of, pl.col("origin") > as_of - HISTORY)
    ordered = known.sort("draw", "day", "lead", "actual", "guess", "scale")
    return ordered.filter(pl.int_range(pl.len()).over("is_revenue") < MAX_EXAMPLES)


def fit(
    examples: pl.DataFrame, methods: Sequence[str], as_of: int, seed: int = 0, progress: Progress = silent
) -> tuple[Forecaster, Report]:
    """Learn from the examples that had departed by `as_of`. The report is of tickets."""
    known = known_at(examples, as_of)
    tickets, report = fit_model(known.filter(is_revenue=False), methods, seed, stage(progress, 0, 0.5))
    revenue, _ = fit_model(known.filter(is_revenue=True), methods, seed, stage(progress, 0.5, 1))
    return Forecaster(tickets, revenue), report
