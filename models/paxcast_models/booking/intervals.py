"""How wrong a method tends to be at each lead, in units of each forecast's own scale."""

from dataclasses import dataclass

import numpy as np

from paxcast_models.booking.pooled import KNOTS, knot_shares

LOGITS = np.linspace(-5, 5, 41)  # the quantiles that are kept, as log-odds
USUAL = 0.85 * LOGITS  # a logistic distribution, as wide as such errors tend to be
USUAL_ROWS = 30.0  # how many errors that guess counts for
DATES = 120  # of departures, whose errors are used
WIDENING = 0.35


@dataclass(frozen=True)
class Errors:
    quantiles: np.ndarray  # (KNOTS, LOGITS), around a median of 0
    skew: np.ndarray  # (KNOTS,): how far the mean lies above the median

    @classmethod
    def fit(cls, errors: np.ndarray, scale: np.ndarray, lead: np.ndarray, day: np.ndarray) -> "Errors":
        """From out-of-sample errors, divided by their `scale`, of departures on `day`."""
        recent = day >= np.unique(day)[-DATES:][0] if len(day) else np.zeros(0, bool)
        order = np.flatnonzero(recent)[np.argsort(errors[recent], kind="stable")]
        errors, scale, lead, day = errors[order], scale[order], lead[order], day[order]
        quantiles, skew = np.tile(USUAL, (len(KNOTS), 1)), np.zeros(len(KNOTS))
        for at, (knot, own) in enumerate(zip(KNOTS, knot_shares(lead), strict=True)):
            weights = np.exp(-0.5 * (np.log(lead / knot) / 0.5) ** 2) + 1e-9
            if len(errors):
                trust = weights.sum() / (weights.sum() + USUAL_ROWS)
                found = np.interp(_probability(LOGITS) * weights.sum(), weights.cumsum() - weights / 2, errors)
                median = found[len(LOGITS) // 2]
                # A sample cannot show tails that are rarer than its own size.
                shown = np.minimum(trust, _probability(-np.abs(LOGITS)) * weights.sum())
                quantiles[at] = np.sort(shown * (found - median) + (1 - shown) * USUAL)
                skew[at] = trust * (np.average(errors.clip(-10, 10), weights=weights * scale) - median)
            # Forecasts whose selling periods overlap go wrong together, so a short history holds few real tests.
            periods = len(np.unique(day[own > 0])) / (knot + 3)
            quantiles[at] *= 1 + WIDENING / np.sqrt(periods + 0.5)
        return cls(quantiles, skew)

    def quantile(self, probability: float, lead: np.ndarray) -> np.ndarray:
        logit = np.log(probability / (1 - probability))
        beyond = max(abs(logit) / LOGITS[-1], 1)
        return np.asarray(beyond * _at_lead(np.array([np.interp(logit, LOGITS, q) for q in self.quantiles]), lead))

    def mean(self, lead: np.ndarray) -> np.ndarray:
        return _at_lead(self.skew, lead)

    def chance_above(self, error: np.ndarray, lead: np.ndarray) -> np.ndarray:
        logits = [np.interp(error, q, LOGITS) for q in self.quantiles]
        return np.asarray((knot_shares(lead) * _probability(-np.array(logits))).sum(axis=0))


def _at_lead(values: np.ndarray, lead: np.ndarray) -> np.ndarray:
    return np.asarray(np.interp(np.log(lead), np.log(KNOTS), values))


def _probability(logit: np.ndarray) -> np.ndarray:
    return np.asarray(1 / (1 + np.exp(-logit)))
