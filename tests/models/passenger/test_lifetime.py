"""BG/NBD and Gamma-Gamma against hand-worked cases, and against passengers drawn from the models themselves."""

import numpy as np
import pytest
from scipy import integrate, stats

from paxcast_models.passenger.lifetime import LifetimeModel, spend_likelihood, timing_likelihood

ONES = LifetimeModel(1, 1, 1, 1, 2, 2, 1, 1)


def test_the_timing_likelihood_by_hand():
    # With every parameter 1: no repeat in 3 windows has chance 1/4; one at time 1 has 1/2 * 1/16 + 1/2 * 1/4.
    likelihood = np.exp(timing_likelihood(1, 1, 1, 1, np.array([0.0, 1]), np.array([0.0, 1]), np.array([3.0, 3])))
    assert likelihood == pytest.approx([1 / 4, 5 / 32])
    assert ONES.alive(np.array([0.0, 1]), np.array([0.0, 1]), np.array([3.0, 3])) == pytest.approx([1, 1 / 5])


def test_the_spend_likelihood_equals_its_integral():
    integral, _ = integrate.quad(
        lambda v: stats.gamma.pdf(5, 2 * 3, scale=1 / v) * stats.gamma.pdf(v, 4, scale=1 / 2.5), 0, 50
    )
    assert np.exp(spend_likelihood(2, 4, 2.5, np.array([3.0]), np.array([5.0]))) == pytest.approx([integral])


def test_the_chance_of_crossing_matches_passengers_who_follow_the_models():
    rng, n, window = np.random.default_rng(0), 10_000, 1000
    gaps = rng.exponential(1 / rng.gamma(1.5, 1 / 0.5, n)[:, None], (n, 80))
    days = np.floor(window * (gaps.cumsum(axis=1) - gaps[:, :1]))
    taken = np.arange(80) <= rng.geometric(rng.beta(1, 8, n))[:, None]
    fares = rng.gamma(4, 1 / rng.gamma(5, 1 / 100, n)[:, None], (n, 80))
    past, coming = taken & (days < 2 * window), taken & (days >= 2 * window) & (days < 3 * window)
    features = {
        "days_since_first_trip": np.full(n, 2.0 * window - 1),
        "days_since_last_trip": 2 * window - 1 - (days * past).max(axis=1),
        "lifetime_trips": past.sum(axis=1, dtype=float),
        "lifetime_travel_days": past.sum(axis=1, dtype=float),
        "lifetime_spend": (fares * past).sum(axis=1),
    }
    fitted = LifetimeModel.fit(features, window, rng)
    assert (fitted.r, fitted.alpha, fitted.p, fitted.q) == pytest.approx((1.5, 0.5, 4, 5), rel=0.15)
    chance, crossed = fitted.crossing(features, window, 0.05, 0.002), (coming * (0.05 + 0.002 * fares)).sum(axis=1) > 1
    assert fitted.expected_spend(features, window).sum() == pytest.approx((coming * fares).sum(), rel=0.05)
    for fifth in np.array_split(np.argsort(chance), 5):
        assert chance[fifth].mean() == pytest.approx(crossed[fifth].mean(), abs=0.04)
