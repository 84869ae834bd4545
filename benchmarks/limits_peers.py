"""The standard methods of seat control, on pickup forecasts.

Each takes `uses` (legs, products), `fares` (products,), `demand` (departures, products) and seats `left` (departures,
legs), and gives nested seats available (departures, products).
"""

import numpy as np
from scipy.optimize import linprog
from scipy.special import ndtri

RECENT = 84  # departure dates from which the pace is learned
LEVEL_DEVIATION = 0.25  # of a departure's demand, as a fraction, beyond Poisson noise


def forecast(ledger, today):
    """Fares or marginal revenues (products,), and expected requests (dates, leads, products).

    A product's pace and a weekday's level are fitted in turns to the days on which it was open throughout.
    """
    train, day = ledger.train, np.arange(len(ledger.sold))
    fares, sold, was_open, split = train.products["fare"].to_numpy(), ledger.sold, ~ledger.closed, 1
    if train.frat5:  # a sale at a higher price stands for more customers at the lowest
        willing = 0.5 ** ((fares / fares.min() - 1) / (train.frat5 - 1))
        sold, was_open = (sold / willing).sum(axis=2, keepdims=True), was_open.any(axis=2, keepdims=True)
        split = np.diff(willing, prepend=0)
        fares = np.diff(fares * willing, prepend=0) / split
    usable = (day[:, None] - np.arange(sold.shape[1]) <= today) & (day[:, None] > today - RECENT)
    weekday, was_open = np.eye(7)[day % 7], was_open & usable[:, :, None]
    sold, days = (np.tensordot(weekday, values, (0, 0)) for values in (sold * was_open, was_open))
    level = np.ones(7)
    for _ in range(4):
        pace = sold.sum(axis=0) / (np.tensordot(level, days, 1) + 1e-9)
        level = sold.sum(axis=(1, 2)) / (days * pace).sum(axis=(1, 2))
    return fares, level[day % 7, None, None] * pace * split


def leg_emsr_b(uses, fares, demand, left):
    """Belobaba's EMSR-b on every leg. `fares` may also be (departures, legs, products)."""
    fares, each = np.broadcast_to(fares, (len(left), *uses.shape)), np.arange(len(left))[:, None]
    available = np.full(demand.shape, np.inf)
    for leg, on_leg in enumerate(uses):
        order = np.flatnonzero(on_leg)[np.argsort(-fares[:, leg, on_leg], axis=1, kind="stable")]
        fare, mean = fares[each, leg, order], demand[each, order] + 1e-9
        dearer = mean.cumsum(axis=1)[:, :-1]
        their_fare = (fare.clip(1e-6) * mean).cumsum(axis=1)[:, :-1] / dearer
        z = ndtri((1 - fare[:, 1:] / their_fare).clip(1e-6, 1 - 1e-6))
        kept = np.pad(dearer + z * np.hypot(np.sqrt(dearer), LEVEL_DEVIATION * dearer), [(0, 0), (1, 0)]).round()
        limits = np.where(fare > 0, left[:, leg, None] - np.maximum.accumulate(kept, axis=1), 0)
        available[each, order] = np.minimum(available[each, order], limits)
    return available


def linear_program(uses, fares, demand, left):
    """The revenue that is possible if demand is exactly its mean, and each leg's dual price (departures, legs)."""
    bounds, seats = np.column_stack([0 * demand.ravel(), demand.ravel()]), np.kron(np.eye(len(left)), uses)
    solved = linprog(-np.tile(fares, len(left)), seats, left.ravel(), bounds=bounds)
    return -solved.fun, -solved.ineqlin.marginals.reshape(left.shape)


def lp_bid_prices(uses, fares, demand, left):
    return np.where(fares + 1e-6 >= linear_program(uses, fares, demand, left)[1] @ uses, np.inf, 0)


def davn(uses, fares, demand, left):
    """Displacement-adjusted virtual nesting: on each leg, a fare counts less the dual prices of its other legs."""
    prices = linear_program(uses, fares, demand, left)[1]
    return leg_emsr_b(uses, (fares - prices @ uses)[:, None] + prices[:, :, None], demand, left)


PEERS = {"Leg EMSR-b": leg_emsr_b, "LP bid prices": lp_bid_prices, "DAVN": davn}
