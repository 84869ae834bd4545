"""EMSR-b (Belobaba, 1992): on each leg, every fare leaves seats for all the dearer ones taken together."""

import numpy as np
from scipy.special import ndtr, ndtri

from paxcast_models.control.problem import BLOCKS, Prices, Problem, Solution


def protection_levels(fares: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """The seats (..., classes) that each class must leave for those before it. Classes are in order, dearest first."""
    return _protect(fares, *_together(fares, mean, deviation**2, np.zeros_like(mean)))


def solve(problem: Problem) -> Solution:
    """A product is held to the tightest limit of its legs, on each of which it counts at its whole fare."""
    left, available = problem.seats_left, np.where(problem.values < 0, 0, problem.fewest_left)
    prices = Prices(np.zeros((*left.shape, BLOCKS)), np.maximum(left / BLOCKS, 1))
    each = np.arange(len(left))[:, None]
    for leg in np.flatnonzero(problem.uses.any(axis=1)):
        products = np.flatnonzero(problem.uses[leg])
        order = each, products[np.argsort(-problem.values[:, products], axis=1, kind="stable")]
        fares = problem.values[order].clip(0)
        nests = _together(fares, problem.demand[order], problem.own_variance[order], problem.shared_deviation[order])
        available[order] = np.minimum(available[order], left[:, leg, None] - _protect(fares, *nests).round())
        fare, mean, deviation = (values[:, None] for values in nests)
        seats = (np.arange(BLOCKS)[:, None] + 0.5) * prices.block[:, leg, None, None]
        prices.points[:, leg] = (fare * ndtr((mean - seats) / deviation)).max(axis=2)
    bid_price = (prices.at(left[:, :, None]) * problem.uses).max(axis=1)
    return Solution(prices, bid_price, available.clip(0), np.full(len(left), np.nan))


def _together(
    fares: np.ndarray, mean: np.ndarray, own_variance: np.ndarray, shared_deviation: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean fare, and demand's mean and deviation, of each class together with those before it."""
    demand, variance = mean.cumsum(axis=-1), own_variance.cumsum(axis=-1) + shared_deviation.cumsum(axis=-1) ** 2
    return (fares * mean).cumsum(axis=-1) / (demand + 1e-9), demand, np.sqrt(variance) + 1e-9


def _protect(fares: np.ndarray, mean_fare: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    chance = 1 - fares[..., 1:] / (mean_fare[..., :-1] + 1e-9)
    levels = np.zeros(fares.shape)
    levels[..., 1:] = np.where(
        fares[..., 1:] < fares[..., :-1], mean[..., :-1] + deviation[..., :-1] * ndtri(chance.clip(1e-9, 1 - 1e-9)), 0
    )
    return np.maximum.accumulate(levels, axis=-1)
