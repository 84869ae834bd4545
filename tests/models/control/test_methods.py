import doctest
from functools import cache

import numpy as np
import pytest

from paxcast_models.control import bid_prices, dynamic
from paxcast_models.control.emsr import protection_levels
from paxcast_models.control.marginal import marginal_revenues
from paxcast_models.errors import PaxcastError

TEXTBOOK = [17.3, 45.1, 39.6, 34.0], [5.8, 15.0, 13.2, 11.3]  # Talluri and van Ryzin (2004)
FIIG = [31.2, 10.9, 14.8, 19.9, 26.9, 36.3], [11.2, 6.6, 7.7, 8.9, 10.4, 12]  # Fiig and others (2010)


def revenue_to_come(uses, fares, arrivals, prices=None):
    """V(period, seats left) by trying every state: under the best decisions, or under `prices`."""

    @cache
    def value(period, left):
        if period == len(arrivals):
            return 0.0
        total = refused = value(period + 1, left)
        for legs, fare, chance in zip(uses.T, fares, arrivals[period], strict=True):
            if (after := np.array(left) - legs).min() >= 0:
                gain = fare + value(period + 1, tuple(after)) - refused
                sells = gain > 0 if prices is None else fare >= prices[period, np.arange(len(left)), left] @ legs
                total += chance * gain * sells
        return total

    return value


@pytest.mark.parametrize(
    ("fares", "demand", "levels", "within"),
    [
        ([1050, 567, 534, 520], TEXTBOOK, [16.7, 50.9, 83.2], 0.05),
        ([1050, 950, 699, 520], TEXTBOOK, [9.7, 53.3, 96.8], 0.05),
        ([1200, 1000, 800, 600, 400, 200], FIIG, [20, 35, 54, 80, 117], 0.5),
    ],
)
def test_emsr_b_protects_what_the_published_examples_do(fares, demand, levels, within):
    assert protection_levels(np.array(fares), *np.array(demand)) == pytest.approx([0, *levels], abs=within)


def test_marginal_revenues_by_hand():
    fares, willing = np.array([300, 200, 200, 100, 80, 60]), np.array([0.25, 0.5, 0.5, 1, 0.9, 1])
    values, added = marginal_revenues(fares, willing, np.array([1, 0, 0, 0, 1, 0], bool))
    assert values == pytest.approx([300, 100, 100, 0, 80, -120])
    assert added == pytest.approx([0.25, 0.25, 0, 0.5, 0.9, 0.1])


def test_one_leg_equals_brute_force():
    uses, fares = np.ones((1, 3), int), [90, 200, 410]
    arrivals = np.random.default_rng(0).dirichlet(np.ones(4), 9)[:, :3]
    value = revenue_to_come(uses, fares, arrivals)
    expected = [[value(t + 1, (x,)) - value(t + 1, (x - 1,)) for x in range(1, 5)] for t in range(9)]
    prices = bid_prices([4], uses, fares, arrivals)
    assert prices.shape == (9, 1, 5)
    assert prices[:, 0, 1:] == pytest.approx(np.array(expected))


def test_a_small_network_earns_nearly_the_most_that_is_possible():
    uses, fares, seats = np.array([[1, 0, 1, 1], [0, 1, 1, 1]]), [60, 80, 110, 300], (5, 3)
    arrivals = np.linspace([0.35, 0.35, 0.2, 0], [0.1, 0.1, 0.1, 0.25], 24)
    prices = bid_prices(seats, uses, fares, arrivals)
    best, ours, first_come = (revenue_to_come(uses, fares, arrivals, p)(0, seats) for p in (None, prices, 0 * prices))
    assert first_come < 0.7 * best < 0.95 * best < ours <= best
    assert (np.diff(prices, axis=2) <= 1e-9).all()


def test_the_documented_example():
    assert doctest.testmod(dynamic) == (0, 2)


def test_no_seats_or_no_periods_give_the_right_shape():
    assert bid_prices([0, 0], [[1], [1]], [10], [[0.5]]).shape == (1, 2, 1)
    assert bid_prices([2, 2], [[1], [1]], [10], np.zeros((0, 1))).shape == (0, 2, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"capacity": [10**9]}, "200,000,000 at most"),
        ({"arrivals": np.zeros((20_001, 2))}, "20,000 at most"),
        ({"capacity": [-1]}, "whole numbers"),
        ({"uses": [[1, 2]]}, "only 0 and 1"),
        ({"uses": [[1], [1]]}, "shapes"),
        ({"fares": [1, np.nan]}, "finite"),
        ({"arrivals": [[0.7, 0.7]]}, "add up to 1"),
    ],
)
def test_bad_problems_are_refused(change, message):
    with pytest.raises(PaxcastError, match=message):
        bid_prices(**{"capacity": [3], "uses": [[1, 1]], "fares": [1, 2], "arrivals": [[0.1, 0.1]]} | change)
