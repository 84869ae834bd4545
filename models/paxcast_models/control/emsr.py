"""EMSR-b (Belobaba, 1992): on each leg, every fare leaves seats for all the dearer ones taken together."""

import numpy as np
from scipy.special import ndtr, ndtri

from paxcast_models.control.problem import BLOCKS, Prices, Problem, Solution


def protection_levels(fares: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """The seats (..., classes) that each class must leave for those before it. Classes are in order, dearest first."""
    return _protect(fares, *_together(fares, mean, deviation**2, np.zeros_like(mean)))


def solve(problem: Problem) -> Solution:
    """A product counts at its whole fare on each of its legs, and is held to the tightest of their limits.

    Its bid price is the most that the next seat of any of them is expected to earn from dearer products.
    """
    left, available = problem.seats_left, np.where(problem.values < 0, 0, problem.fewest_left)
    prices = Prices(np.zeros((*left.shape, BLOCKS)), np.maximum(left / BLOCKS, 1))
    each, bid_price = np.arange(len(left))[:, None], np.zeros(available.shape)
    for leg in np.flatnonzero(problem.uses.any(axis=1)):
        products = np.flatnonzero(problem.uses[leg])
        order = each, products[np.argsort(-problem.values[:, products], axis=1, kind="stable")]
        fares = problem.values[order].clip(0)
        nests = _together(fares, problem.demand[order], problem.own_variance[order], problem.shared_deviation[order])
        available[order] = np.minimum(available[order], left[:, leg, None] - _protect(fares, *nests).round())
        to_dearer = np.maximum.accumulate(_seat_revenue(left[:, leg, None] - 0.5, *nests), axis=1)[:, :-1]
        bid_price[order] = np.maximum(bid_price[order], np.pad(to_dearer, [(0, 0), (1, 0)]))
        seats = (np.arange(BLOCKS)[:, None, None] + 0.5) * prices.block[:, leg, None]
        prices.points[:, leg] = _seat_revenue(seats, *nests).max(axis=2).T
    return Solution(prices, bid_price, available.clip(0), np.full(len(left), np.nan))


def _together(
    fares: np.ndarray, mean: np.ndarray, own_variance: np.ndarray, shared_deviation: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean fare, and demand's mean and deviation, of each class together with those before it."""
    demand, variance = mean.cumsum(axis=-1), own_variance.cumsum(axis=-1) + shared_deviation.cumsum(axis=-1) ** 2
    return (fares * mean).cumsum(axis=-1) / (demand + 1e-9), demand, np.sqrt(variance) + 1e-9


def _seat_revenue(seat: np.ndarray, mean_fare: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """The expected marginal seat revenue: the fare times the chance that demand reaches that `seat`."""
    return np.asarray(mean_fare * ndtr((mean - seat) / deviation))


def _protect(fares: np.ndarray, mean_fare: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    chance = 1 - fares[..., 1:] / (mean_fare[..., :-1] + 1e-9)
    levels = np.zeros(fares.shape)
    levels[..., 1:] = np.where(
        fares[..., 1:] < fares[..., :-1], mean[..., :-1] + deviation[..., :-1] * ndtri(chance.clip(1e-9, 1 - 1e-9)), 0
    )
    return np.maximum.accumulate(levels, axis=-1)
