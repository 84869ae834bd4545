"""Selling a simulated train's seats under booking limits."""

from datetime import date

import numpy as np
import polars as pl

from paxcast_models.simulation import world
from paxcast_models.simulation.requests import Train

KEPT_FOR_DEARER = 0.4  # the share of the seats that the carrier's own rule never sells in the cheapest class


class Ledger:
    """What a train has sold on each day, and which products were closed at some time that day."""

    def __init__(self, train: Train) -> None:
        self.train = train
        self.sold = np.zeros(train.requests.shape, np.int32)
        self.closed = np.zeros(train.requests.shape, bool)
        self._waiting = train.requests.sum(axis=2)
        self._first = self._waiting.cumsum().reshape(self._waiting.shape) - self._waiting

    def seats_left(self, departures: np.ndarray) -> np.ndarray:
        """(departures, legs)"""
        return np.asarray(self.train.seats - self.sold[departures].sum(axis=1) @ self.train.uses.T)

    def fixed_limits(self, departures: np.ndarray) -> np.ndarray:
        """A carrier's simple rule (departures, products): the cheaper a class, the sooner it closes as seats fill."""
        train = self.train
        kept = np.resize(np.linspace(0, KEPT_FOR_DEARER * train.seats, train.classes).round(), train.products.height)
        left = np.where(train.uses, self.seats_left(departures)[:, :, None], np.inf).min(axis=1)
        return np.where(kept > 0, left - kept, np.inf)

    def sell(self, departures: np.ndarray, leads: np.ndarray, seats_available: np.ndarray) -> None:
        """Serve one day's requests for each departure, under nested limits (departures, products).

        A product closes when one of its legs is full, or has sold its `seats_available` to anybody that day.
        """
        train, classes = self.train, self.train.classes
        room = np.where(
            train.uses, np.minimum(self.seats_left(departures)[:, :, None], seats_available[:, None]), np.inf
        )
        waiting, first = self._waiting[departures, leads], self._first[departures, leads]
        for turn in range(waiting.max(initial=0)):
            at = np.flatnonzero(waiting > turn)
            product, is_open = train.queue[first[at] + turn], room[at].min(axis=1) > 0
            if train.frat5:
                ladder = is_open.reshape(len(at), -1, classes)[np.arange(len(at)), product // classes]
                cheapest_open = (ladder * np.arange(classes)).max(axis=1)
                product = np.maximum(product, product - product % classes + cheapest_open)
            buys = is_open[np.arange(len(at)), product]
            at, product = at[buys], product[buys]
            self.sold[departures[at], leads[at], product] += 1
            room[at] -= train.uses.T[product, :, None]
        self.closed[departures, leads] = (room <= 0).any(axis=1)

    def cumulative(self) -> np.ndarray:
        """Sales in hand (dates, leads, products)."""
        return self.sold[:, ::-1].cumsum(axis=1)[:, ::-1]

    def taken(self, end: date) -> np.ndarray:
        """Which snapshots (dates, leads) have been taken by the close of `end`."""
        return np.asarray(
            self.train.dates[:, None] - world.ONE_DAY * np.arange(self.train.requests.shape[1]) <= np.datetime64(end)
        )

    def snapshots(self, end: date) -> pl.DataFrame:
        """The nightly snapshots up to `end`, in the columns of a sales import."""
        departure, lead, product = np.argwhere(np.broadcast_to(self.taken(end)[:, :, None], self.sold.shape)).T
        cell = departure, lead, product
        sales = pl.Series(self.cumulative()[cell], dtype=pl.Int32)
        return self.train.rows(departure, product).with_columns(
            days_before=pl.Series(lead, dtype=pl.Int32),
            cumulative_sales=sales,
            cumulative_revenue=pl.col("fare") * sales,
            closed=pl.Series(self.closed[cell]),
        )

    def truth(self) -> pl.DataFrame:
        demand, sold = self.train.requests.sum(axis=1).T, self.sold.sum(axis=1).T
        rows = self.train.rows(*np.indices(demand.shape).reshape(2, -1)[::-1])
        return rows.with_columns(demand=pl.Series(demand.ravel()), final_sales=pl.Series(sold.ravel()))
