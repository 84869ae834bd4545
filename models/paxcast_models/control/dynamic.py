"""Bid prices by dynamic programming, one leg at a time.

On one leg, V(t, x) = V(t+1, x) + sum over j of p(t, j) * max(f(j) - b, 0), where b = V(t+1, x) - V(t+1, x-1) is the
bid price (Lee and Hersh, 1993). On a network each leg sees a fare less the bid prices of the product's other legs.
Those are uncertain, so the legs are solved in rounds: backwards for the prices, then forwards for the seats that will
be left under them. That gives each leg the mean and deviation of the others' prices, and their chance of a seat.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from paxcast_models.errors import PaxcastError

ROUNDS = 4
DECIDE_EVERY = 3  # periods of a stage, between which the accepted offers stay the same
DAMPING = 0.7  # how far a round moves the other legs' prices towards their new estimate
MAX_PERIODS = 20_000
MAX_PRICES = 200_000_000  # periods x legs x (seats + 1 + products)


def bid_prices(capacity: ArrayLike, uses: ArrayLike, fares: ArrayLike, arrivals: ArrayLike) -> np.ndarray:
    """The value of each leg's x-th remaining seat, to hold against a request in each period.

    Sell to a request if each of its legs has a seat, and its fare covers the sum of their bid prices.

    Args:
        capacity: (legs,) seats.
        uses: (legs, products), true where the product takes a seat on the leg.
        fares: (products,).
        arrivals: (periods, products), the chance of a request. At most one comes in a period.

    Returns:
        (periods, legs, most seats + 1). The price at x = 0, where there is nothing to sell, is that at x = 1.

    One seat, with an even chance of a request at 300 in the last period, is worth 150 in the first:

    >>> prices = bid_prices(capacity=[1], uses=[[1, 1]], fares=[100, 300], arrivals=[[0.9, 0.0], [0.0, 0.5]])
    >>> prices[:, 0, 1].tolist()
    [150.0, 0.0]
    """
    seats, uses, fares, arrivals = _checked(capacity, uses, fares, arrivals)
    network = Network(seats[None], uses, fares[None], arrivals[:, None], np.ones((1, len(seats))), max(seats.max(), 1))
    prices = network.solve(ROUNDS)[1:, 0]
    prices[:, :, 0] = prices[:, :, 1]
    return prices[:, :, : seats.max() + 1]


@dataclass(frozen=True)
class Network:
    """Several departures over the same legs and products, solved side by side.

    Time passes in stages of equal periods. Seats can be counted in blocks, which requests then take whole.
    """

    blocks: np.ndarray  # (departures, legs): how many are left
    uses: np.ndarray  # (legs, products)
    fares: np.ndarray  # (departures, products)
    requests: np.ndarray  # (stages, departures, products): expected in each period of the stage
    block: np.ndarray  # (departures, legs): seats in a block
    most: int  # blocks to price
    periods: int = 1  # in a stage
    independence: float = 1  # the power to which the other legs' chance of a seat is raised: less if legs fill together

    def solve(self, rounds: int) -> np.ndarray:
        """A seat's price (stages + 1, departures, legs, most + 1) by blocks left, from the start of each stage."""
        prices = np.zeros((len(self.requests) + 1, *self.blocks.shape, self.most + 1))
        outlook = None  # without which each fare is split evenly among its legs
        for turn in range(rounds if self._connected else 1):
            if turn:
                found = self.sell(prices)[1]
                outlook = found if outlook is None else outlook + DAMPING * (found - outlook)
            for stage in range(len(self.requests) - 1, -1, -1):
                offers = self._offers(stage, None if outlook is None else (outlook[stage] + outlook[stage + 1]) / 2)
                price = prices[stage + 1, :, :, 1:].copy()
                for period in range(self.periods):
                    if period % DECIDE_EVERY == 0:
                        chance, value = offers.accepted(price, offers.value)
                    surplus = value - price * chance
                    price += surplus
                    price[:, :, 1:] -= surplus[:, :, :-1]
                prices[stage, :, :, 1:] = price
        return prices.clip(0, out=prices)

    def sell(self, prices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The expected revenue (departures,) at `prices`, and the outlook (stages + 1, 3, departures, legs).

        A leg's outlook is its chance of having a seat, and the mean and variance of its price if it has.
        """
        left = (np.arange(1, self.most + 1) == self.blocks[:, :, None]).astype(float)  # the chance of each number
        revenue, outlook = np.zeros(self.blocks.shape), [_outlook(left, prices[0, :, :, 1:])]
        for stage in range(len(self.requests)):
            middle = (prices[stage, :, :, 1:] + prices[stage + 1, :, :, 1:]) / 2
            offers = self._offers(stage, outlook[-1])
            chance, income = offers.accepted(middle, offers.income)
            visits = np.zeros_like(left)
            for _ in range(self.periods):
                visits += left
                sold = left * chance
                left -= sold
                left[:, :, :-1] += sold[:, :, 1:]
            revenue += np.einsum("dlx,dlx->dl", visits, income)
            outlook.append(_outlook(left, prices[stage + 1, :, :, 1:]))
        return (revenue * self.block).sum(axis=1), np.array(outlook)

    def _offers(self, stage: int, outlook: np.ndarray | None) -> "Offers":
        product, on_leg = self._products
        chance = self.requests[stage][:, product] * on_leg / self.block[:, :, None]
        share = self._even_shares
        if outlook is None or not self._connected:
            return Offers(share, chance, share)
        # The other legs' prices are taken to lie one deviation above or below their mean, with even chances.
        has_seat, mean, variance = outlook
        own = np.array([np.log(has_seat.clip(1e-12)), mean, variance])
        log_open, mean, variance = (own @ self.uses)[:, :, product] - own[..., None]
        net, deviation = self.fares[:, product] - mean, np.sqrt(variance.clip(0))
        chance = chance * np.exp(self.independence * log_open) / 2
        return Offers(
            *(
                np.concatenate(pair, axis=2)
                for pair in ((net - deviation, net + deviation), (chance, chance), (share, share))
            )
        )

    @cached_property
    def _products(self) -> tuple[np.ndarray, np.ndarray]:
        """Each leg's products (legs, most on a leg), padded with others, and which of those are not padding."""
        product = np.argsort(~self.uses, axis=1, kind="stable")[:, : max(self.uses.sum(axis=1).max(), 1)]
        return product, np.take_along_axis(self.uses, product, axis=1)

    @cached_property
    def _even_shares(self) -> np.ndarray:
        return np.asarray((self.fares / self.uses.sum(axis=0).clip(1))[:, self._products[0]])

    @cached_property
    def _connected(self) -> bool:
        return bool(self.uses.sum(axis=0).max() > 1)


class Offers:
    """What may be offered for a seat on each leg in one period, sorted so that any price is a binary search."""

    def __init__(self, value: np.ndarray, chance: np.ndarray, income: np.ndarray) -> None:
        """Each is (departures, legs, offers). `income` is the leg's share of the fare."""
        *shape, count = value.shape
        rows = np.arange(np.prod(shape)).reshape(*shape, 1)
        order = np.argsort(-value, axis=2) + rows * count
        value, income = value.take(order), income.take(order)
        # Running sums from the best offer down. A period has one request at most, so the worst may be crowded out.
        self._chance, self.value, self.income = sums = np.zeros((3, *shape, count + 1))
        np.minimum(chance.take(order).cumsum(axis=2), 1, out=sums[0, :, :, 1:])
        chance = np.diff(sums[0])
        sums[1:, :, :, 1:] = (chance * np.array([value, income])).cumsum(axis=3)
        # All legs' offers lie on one axis, each leg's ending in a mark that no price reaches.
        span = 2 * np.abs(value).max() + 1
        self._offset = rows * 2 * span
        self._keys = (self._offset + np.concatenate([-value, np.full(rows.shape, span)], axis=2)).ravel()

    def accepted(self, price: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At each `price` (departures, legs, n): the chance of a sale, and the expected `value` or `income`."""
        at = self._keys.searchsorted(self._offset - price, "right")
        return self._chance.take(at), sums.take(at)


def _outlook(left: np.ndarray, price: np.ndarray) -> np.ndarray:
    has_seat, weighted = left.sum(axis=2), left * price
    mean, square = np.array([weighted.sum(axis=2), (weighted * price).sum(axis=2)]) / has_seat.clip(1e-12)
    return np.array([has_seat, mean, square - mean**2])


def _checked(*given: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    seats, uses, fares, arrivals = arrays = [np.asarray(values, float) for values in given]
    if (
        (seats.ndim, fares.ndim, arrivals.ndim) != (1, 1, 2)
        or not uses.size
        or (uses.shape != (len(seats), len(fares)) or arrivals.shape[1] != len(fares))
    ):
        shapes = ", ".join(str(values.shape) for values in arrays)
        raise PaxcastError(
            f"The shapes must be (legs,), (legs, products), (products,) and (periods, products), not {shapes}."
        )
    if len(arrivals) > MAX_PERIODS:
        raise PaxcastError(
            f"There are {len(arrivals):,} periods, and there may be {MAX_PERIODS:,} at most.", field="arrivals"
        )
    if (size := len(arrivals) * len(seats) * (seats.max() + 1 + len(fares))) > MAX_PRICES:
        raise PaxcastError(
            f"Periods x legs x (most seats + 1 + products) is {size:,.0f}, and may be {MAX_PRICES:,} at most."
        )
    for field, valid, wanted in [
        ("capacity", (seats >= 0) & (seats == seats.round()), "whole numbers of seats, 0 or more"),
        ("uses", (uses == 0) | (uses == 1), "only 0 and 1"),
        ("fares", np.isfinite(fares), "finite numbers"),
        (
            "arrivals",
            (arrivals >= 0).all(axis=1) & (arrivals.sum(axis=1) <= 1.001),
            "chances that add up to 1 at most in each period",
        ),
    ]:
        if not valid.all():
            raise PaxcastError(f"`{field}` must hold {wanted}.", field=field)
    return seats.astype(int), uses > 0, fares, arrivals
