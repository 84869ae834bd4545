"""Marginal revenues for fares without fences (Fiig, Isler, Hopperstad and Belobaba, 2010)."""

import numpy as np


def marginal_revenues(fares: np.ndarray, willing: np.ndarray, is_dearest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What opening each fare earns for each customer that it adds, and the share of the customers that it adds.

    Those who would have paid more now pay less, so this is below the fare, and can be negative. Arrays are (fares,):
    ladders one after another, each from its dearest fare down. `willing` is the share who would pay that fare.
    """
    revenue = fares * willing
    added, earned = (np.where(is_dearest, values, values - np.roll(values, 1)) for values in (willing, revenue))
    distinct = np.maximum.accumulate(np.where(added > 0, np.arange(len(fares)), 0))  # equal fares are worth the same
    return earned[distinct] / added[distinct], added
