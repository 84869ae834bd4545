"""Booking limits for every open departure, with the figures that explain them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from paxcast_models.booking.curves import Curves
from paxcast_models.control import emsr, nested
from paxcast_models.control.problem import BLOCKS, Prices, Problem, Solution
from paxcast_models.control.products import Products

METHODS = {"auto": nested.solve, "emsr-b": emsr.solve}
_ADVICE = ["bid_price", "seats_available", "expected_gain", "leg", "kept", "kept_for", "kept_for_fare"]


@dataclass(frozen=True)
class Limits:
    """Both frames name a row's place in the curves as `departure`. Unknown figures are null.

    `products` has a row for each series and open departure. Where `obstacle` is null it has the advice: `bid_price`,
    `seats_available`, the train's `expected_gain`, and the `leg` on which it leaves `kept` seats to `kept_for`
    expected passengers who pay `kept_for_fare` or more. `legs` has the `points` and `block` of each leg's `Prices`.
    """

    products: pl.DataFrame
    legs: pl.DataFrame


def booking_limits(curves: Curves, origin: int, method: str = "auto", overrides: pl.DataFrame | None = None) -> Limits:
    """The limits for the day after `origin`. See `Products` for `overrides`."""
    products = Products(curves, origin, overrides)
    cases, obstacles = products.cases, products.obstacles
    advised, legs = ~np.any(list(obstacles.values()), axis=0), cases.legs
    advice = np.full((len(_ADVICE), len(cases)), np.nan)
    prices = Prices(np.zeros((len(products.leg_seats_left), BLOCKS)), np.ones(len(products.leg_seats_left)))
    for product, leg, problem in _problems(products, advised):
        solution = METHODS[method](problem)
        gain = np.broadcast_to(solution.gain[:, None], product.shape)
        reasons = _reasons(problem, solution, products.fare[product], legs.stop[legs.first_entry[leg[0]]])
        advice[:, product] = solution.bid_price, solution.seats_available, gain, *reasons
        prices.points[leg], prices.block[leg] = solution.prices.points, solution.prices.block
    advice[:, ~advised] = np.nan

    by_product = {
        "departure": cases.departure,
        "series_id": curves.ids[cases.series],
        "departure_date": cases.day,
        "days_before": products.days_before,
        "fare": products.fare,
        "marginal_revenue": np.where((products.frat5 > 1) & (products.fare > 0), products.value, np.nan),
        "sales_in_hand": cases.sold,
        "seats_left": products.seats_left,
        "remaining_demand": np.where(advised, products.by_day.sum(axis=1), np.nan),
        "demand_known": ~products.any(~products.known),
        "past_departures": products.past_departures,
        "snapshot_age": np.maximum.reduceat(cases.lead - products.days_before, products.starts)[products.train],
        "obstacle": pl.Series([*obstacles, None], dtype=pl.String)[np.argmax([*obstacles.values(), advised], axis=0)],
    } | dict(zip(_ADVICE, advice, strict=True))
    first = legs.journey[legs.first_entry]
    by_leg = {name: by_product[name][first] for name in ("departure", "series_id", "departure_date")} | {
        "leg": legs.stop[legs.first_entry],
        "seats_left": products.leg_seats_left,
        "bid_price": prices.at(np.nan_to_num(products.leg_seats_left)[:, None])[:, 0],
        "block": prices.block,
        "points": prices.points.astype(np.float32),
    }
    return Limits(_frame(by_product), _frame(by_leg).filter(legs.total(advised) > 0).drop_nulls("seats_left"))


def _frame(columns: dict[str, np.ndarray | pl.Series]) -> pl.DataFrame:
    whole = ["sales_in_hand", "seats_left", "seats_available", "leg", "kept"]
    frame = pl.DataFrame(columns, nan_to_null=True)
    frame = frame.cast({"departure_date": pl.Date, **{name: pl.Int64 for name in whole if name in frame}})
    return frame.with_columns(pl.selectors.float().exclude("block").round(2))


def _problems(products: Products, advised: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, Problem]]:
    """For the advised trains of each layout: their products (trains, n), their legs (trains, m) and the problem."""
    layouts, legs, ends = defaultdict(list), products.cases.legs, np.append(products.starts[1:], len(advised))
    for start, end in zip(products.starts, ends, strict=False):
        if advised[start:end].any():
            layouts[products.stops[start:end].tobytes()].append(np.arange(start, end))
    first_leg = legs.tightest(np.arange(len(products.leg_seats_left)))
    for trains in layouts.values():
        product = np.array(trains)
        board, alight = products.stops[product[0]].T
        uses = (board <= np.arange(alight.max())[:, None]) & (np.arange(alight.max())[:, None] < alight)
        uses = uses[uses.any(axis=1)]
        leg = first_leg[product[:, :1]] + np.arange(len(uses))
        leads = np.minimum(products.days_before[product[:, 0]], products.curves.leads)
        leads = leads[:, None, None] - 1 - np.arange(leads.max())
        by_day = products.by_day[product[:, :, None], leads] * (leads >= 0)
        shared = products.shared_deviation[product]
        own = (products.deviation[product] ** 2 - shared**2).clip(0)
        left = np.nan_to_num(products.leg_seats_left[leg], nan=1e6)  # a leg without a capacity holds nobody back
        yield product, leg, Problem(uses, left, products.value[product], by_day, own, shared)


def _reasons(problem: Problem, solution: Solution, fares: np.ndarray, stop: np.ndarray) -> list[np.ndarray]:
    """For each product (departures, products): the `leg`, `kept`, `kept_for` and `kept_for_fare` of `Limits`.

    The leg is a full one, or else the dearest when the product closes. Its seats are kept for the products that
    are worth more to it, net of the prices of their other legs.
    """
    uses, left, each = problem.uses, problem.seats_left[:, :, None], np.arange(len(fares))[:, None]
    remaining = left - solution.seats_available[:, None]
    leg = np.where(uses, np.where(left > 0, solution.prices.at(remaining), np.inf), -1).argmax(axis=1)
    now = solution.prices.at(left)
    net = problem.values[:, None] - ((now * uses).sum(axis=1, keepdims=True) - now)  # (departures, legs, products)
    kept_for, least = np.zeros(fares.shape), np.zeros(fares.shape)
    for product in range(fares.shape[1]):
        on_leg = net[each[:, 0], leg[:, product]]
        better = uses[leg[:, product]] & (on_leg > on_leg[:, product, None]) & (problem.demand > 0)
        kept_for[:, product] = (problem.demand * better).sum(axis=1)
        least[:, product] = np.fmin.reduce(np.where(better, fares, np.nan), axis=1)
    return [stop[leg], problem.seats_left[each, leg] - solution.seats_available, kept_for, least]
