"""BG/NBD for when people travel and Gamma-Gamma for what they spend. Neither needs a label.

Fader, Hardie and Lee (2005), DOI 10.1287/mksc.1040.0098 and DOI 10.1509/jmkr.2005.42.4.415. An occasion is a day with
a trip. Time is counted in windows and money in `unit`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, expit, gammaln

from paxcast_models.passenger.features import Columns, take

Array = NDArray[np.float64]

_DIGAMMA_SHIFT = 0.45  # exp(digamma(x)) is near x minus this
_LOGISTIC_SCALE = 1.7  # expit(this * z) is near the normal distribution function
_FITTED_ROWS = 20_000
_PRIOR_DEVIATION = 2.0  # of each parameter's logarithm: it only keeps thin data from running off to infinity


@dataclass(frozen=True)
class LifetimeModel:
    r: float
    alpha: float
    """Travel rates are Gamma(r, alpha) among passengers."""
    a: float
    b: float
    """The chances of leaving after an occasion are Beta(a, b)."""
    p: float
    q: float
    gamma: float
    """An occasion's spend is Gamma(p, v), and v is Gamma(q, gamma) among passengers."""
    unit: float

    @classmethod
    def fit(cls, features: Columns, window_days: int, rng: np.random.Generator) -> Self:
        """By maximum likelihood, on everyone who has travelled, the dormant included."""
        sample = take(features, rng.permutation(np.flatnonzero(features["lifetime_trips"] > 0))[:_FITTED_ROWS])
        statistics = _sufficient_statistics(sample, window_days)
        timing = _maximise(lambda r, alpha, a, b: timing_likelihood(r, alpha, a, b, *statistics), 4)
        paid = sample["lifetime_spend"] > 0
        occasions, spend = sample["lifetime_travel_days"][paid], sample["lifetime_spend"][paid]
        unit = float(np.median(spend / occasions)) if paid.any() else 1.0
        p, q, gamma = _maximise(lambda p, q, gamma: spend_likelihood(p + 1, q + 1, gamma, occasions, spend / unit), 3)
        return cls(timing[0], timing[1], timing[2], timing[3], p + 1, q + 1, gamma, unit)

    def in_windows_of(self, share: float) -> "LifetimeModel":
        """The same passengers, with time counted in windows that are this `share` of the present ones."""
        return replace(self, alpha=self.alpha / share)

    def alive(self, repeats: Array, last: Array, age: Array) -> Array:
        """The chance that a passenger has not left for good."""
        quiet = (self.r + repeats) * np.log((self.alpha + age) / (self.alpha + last))
        gone = np.log(self.a / (self.b + np.maximum(repeats - 1, 0))) + quiet
        return np.where(repeats > 0, expit(-gone), 1.0)

    def expected_spend(self, features: Columns, window_days: int) -> Array:
        """In the next window, shape (passengers,), at each passenger's posterior mean rate and chance of leaving."""
        repeats, last, age = _sufficient_statistics(features, window_days)
        rate, leaving = (self.r + repeats) / (self.alpha + age), self.a / (self.a + self.b + repeats)
        occasions = self.alive(repeats, last, age) * -np.expm1(-leaving * rate) / leaving
        total = self.gamma * self.unit + np.maximum(features["lifetime_spend"], 0)
        return np.asarray(occasions * self.p * total / (self.q - 1 + self.p * (repeats + 1)))

    def crossing(self, features: Columns, window_days: int, per_trip: float, per_spend: float) -> Array:
        """The chance that next window's `per_trip * trips + per_spend * spend` exceeds 1, shape (passengers,).

        The chance of travelling at all is exact. Given that, the total is taken as log-logistic, with the mean and
        variance that the two models give to the number of occasions and to their size.
        """
        repeats, last, age = _sufficient_statistics(features, window_days)
        shape, rate = self.r + repeats, self.alpha + age
        travels = -np.expm1(-shape * np.log1p(1 / rate))
        mean = shape / rate
        occasions = mean / travels
        spread = np.log((1 + mean + 1 / rate) / occasions)  # log E[N^2] / E[N]^2, given N > 0
        leaving = self.a / (self.a + self.b + repeats)
        occasions = 1 + (occasions - 1) * (1 - leaving) / (1 + leaving * (occasions - 1) / 2)

        seen, coming = self.q + self.p * (repeats + 1), self.p * occasions
        total = self.gamma * self.unit + np.maximum(features["lifetime_spend"], 0)
        money = per_spend * total * (coming - _DIGAMMA_SHIFT) / (occasions * (seen - _DIGAMMA_SHIFT))
        worth = money + per_trip * features["lifetime_trips"] / (repeats + 1)
        variance = spread + (money / worth) ** 2 * (1 / (coming - _DIGAMMA_SHIFT) + 1 / (seen - _DIGAMMA_SHIFT))
        margin = (np.log(occasions * worth) - spread / 2) / np.sqrt(variance + 1e-4)
        return np.asarray(self.alive(repeats, last, age) * travels * expit(_LOGISTIC_SCALE * margin))


def timing_likelihood(r: float, alpha: float, a: float, b: float, repeats: Array, last: Array, age: Array) -> Array:
    """BG/NBD's log-likelihood of `repeats` occasions after the first, the latest at `last`, watched for `age`."""
    common = gammaln(r + repeats) - gammaln(r) + r * np.log(alpha) + betaln(a, b + repeats) - betaln(a, b)
    stays = -(r + repeats) * np.log(alpha + age)
    left = np.log(a / (b + np.maximum(repeats - 1, 0))) - (r + repeats) * np.log(alpha + last)
    return np.asarray(common + np.logaddexp(stays, np.where(repeats > 0, left, -np.inf)))


def spend_likelihood(p: float, q: float, gamma: float, occasions: Array, spend: Array) -> Array:
    """Gamma-Gamma's log-likelihood of a total `spend` over `occasions`."""
    shape = p * occasions
    return np.asarray(
        q * np.log(gamma) + (shape - 1) * np.log(spend) - (shape + q) * np.log(gamma + spend) - betaln(shape, q)
    )


def _sufficient_statistics(features: Columns, window_days: int) -> tuple[Array, Array, Array]:
    """Occasions after the first; and the time from the first to the latest, and to the end of today."""
    first = features["days_since_first_trip"]
    last = (first - features["days_since_last_trip"]) / window_days
    return features["lifetime_travel_days"] - 1, last, (first + 1) / window_days


def _maximise(log_likelihood: Callable[..., Array], parameters: int) -> list[float]:
    from scipy.optimize import minimize  # slow to import, and scoring does without

    def loss(logs: Array) -> float:
        each = log_likelihood(*np.exp(logs))
        return float((logs @ logs / (2 * _PRIOR_DEVIATION**2) - each.sum()) / max(len(each), 1))

    best = minimize(loss, np.zeros(parameters), method="L-BFGS-B", bounds=[(-8, 8)] * parameters)
    return [float(parameter) for parameter in np.exp(best.x)]
