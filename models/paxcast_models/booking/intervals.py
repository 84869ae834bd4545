"""How wrong a method tends to be at each lead, in units of each forecast's own scale."""

from dataclasses import dataclass

import numpy as np

from paxcast_models.booking.pooled import KNOTS, knot_shares

LOGITS = np.linspace(-5, 5, 41)  # the quantiles that are kept, as log-odds
PRIOR = 0.52 * LOGITS  # a logistic distribution, as wide as such errors tend to be
PRIOR_PLAIN = 0.8 * PRIOR  # a plain method's scale already holds its distance from the first guess
PRIOR_PERIODS = 2.0  # how many independent tests either counts for
HALF_LIFE = 45.0  # days
BANDWIDTH = 0.5  # in log lead
WIDENING = 0.35  # over the number of independent tests
TAILS = np.minimum(np.abs(LOGITS) / 2, 1)  # its share: few tests leave the tails in doubt more than the middle


@dataclass(frozen=True)
class Errors:
    quantiles: np.ndarray  # (KNOTS, LOGITS), around a median of 0
    skew: np.ndarray  # (KNOTS,): how far the mean lies above the median

    @classmethod
    def fit(
        cls, errors: np.ndarray, scale: np.ndarray, lead: np.ndarray, day: np.ndarray, prior: np.ndarray
    ) -> "Errors":
        """From out-of-sample errors, divided by their `scale`, of departures on `day`.

        `prior` stands in for the quantiles as far as there are too few errors to show them.
        """
        order = np.argsort(errors, kind="stable")
        errors, scale, lead = errors[order], scale[order], lead[order]
        dates, date = np.unique(day[order], return_inverse=True)
        recency = 0.5 ** ((dates[-1:] - dates) / HALF_LIFE)
        quantiles, skew = np.tile(prior, (len(KNOTS), 1)), np.zeros(len(KNOTS))
        for at, (knot, own) in enumerate(zip(KNOTS, knot_shares(lead), strict=True)):
            # Forecasts whose selling periods overlap go wrong together, so a short history holds few real tests.
            periods = recency[np.unique(date[own > 0])].sum() / (knot + 3)
            if len(errors):
                weights = (np.exp(-0.5 * (np.log(lead / knot) / BANDWIDTH) ** 2) + 1e-9) * recency[date]
                found = np.interp(_probability(LOGITS) * weights.sum(), weights.cumsum() - weights / 2, errors)
                median, trust = found[len(LOGITS) // 2], periods / (periods + PRIOR_PERIODS)
                # A sample cannot show tails that are rarer than its own size.
                shown = np.minimum(trust, _probability(-np.abs(LOGITS)) * weights.sum())
                quantiles[at] = np.sort(shown * (found - median) + (1 - shown) * prior)
                skew[at] = trust * (np.average(errors.clip(-10, 10), weights=weights * scale) - median)
            quantiles[at] *= 1 + TAILS * WIDENING / (periods + 0.5)
        return cls(quantiles, skew)

    def quantile(self, probability: float, lead: np.ndarray) -> np.ndarray:
        logit = np.log(probability / (1 - probability))
        beyond = max(abs(logit) / LOGITS[-1], 1)
        return np.asarray(beyond * _at_lead(np.array([np.interp(logit, LOGITS, q) for q in self.quantiles]), lead))

    def mean(self, lead: np.ndarray) -> np.ndarray:
        return _at_lead(self.skew, lead)


def _at_lead(values: np.ndarray, lead: np.ndarray) -> np.ndarray:
    return np.asarray(np.interp(np.log(lead), np.log(KNOTS), values))


def _probability(logit: np.ndarray) -> np.ndarray:
    return np.asarray(1 / (1 + np.exp(-logit)))


UNTRIED = Errors(np.tile(2 * PRIOR, (len(KNOTS), 1)), np.zeros(len(KNOTS)))
"""For forecasts that no example shows: beyond every past curve, or by a method newer than the saved model."""
