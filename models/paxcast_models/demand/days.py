"""Booking curves as daily changes, each marked with how much of that day's demand it can show."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class SellingDays:
    """Arrays are (series, departures, leads) unless they say otherwise.

    Series that share seats have the same `inventory`, and the same date in each column of departures.
    """

    inventory: np.ndarray  # (series,), numbered from 0
    weekday: np.ndarray  # (series, departures)
    opening: np.ndarray  # (series,): the lead at which its curves usually begin, which holds all earlier sales
    change: np.ndarray  # in net sales; 0 where unknown
    reach: np.ndarray  # the share of its customers who would pay the price asked: 1 but on ladders, 0 where unknown
    closed: np.ndarray  # whether selling stopped at some time that day

    @classmethod
    def of(cls, sales: np.ndarray, closed: np.ndarray, inventory: np.ndarray, weekday: np.ndarray) -> "SellingDays":
        """`sales` is cumulative: NaN before a curve's first snapshot and after its latest, and bridged between."""
        leads, seen = np.arange(sales.shape[2]), ~np.isnan(sales)
        first = np.where(seen.any(axis=2), leads[-1] - seen[:, :, ::-1].argmax(axis=2), -1)
        middle = (first.shape[1] - 1 - ((first >= 0).sum(axis=1) - 1) // 2).clip(max=first.shape[1] - 1)
        opening = np.sort(first)[np.arange(len(first)), middle].clip(0)
        seen &= leads <= opening[:, None, None]
        change = np.where(seen, sales, np.float32(0))
        change[:, :, :-1] -= change[:, :, 1:]
        change *= seen
        closed = closed & seen

        # A curve that begins late shows only the sum of its earlier days. Share that out as the other curves do.
        series, departure = late = np.nonzero((first >= 0) & (first < opening[:, None]))
        if len(series):
            start = (*late, first[late])
            stock, change[start] = change[start], 0
            usual = change.clip(0).sum(axis=1) / seen.sum(axis=1).clip(1) + 1e-6
            before = (leads >= first[late][:, None]) & (leads <= opening[series, None])
            shares = before * usual[series]
            change[late] += stock[:, None] * shares / shares.sum(axis=1, keepdims=True)
            closed[late] |= before & closed[start][:, None]
            seen[series, departure] |= before
        return cls(inventory, weekday, opening, change, seen.astype(np.float32), closed)

    def held(self) -> np.ndarray:
        """Sales in hand on the evening before each day."""
        return np.asarray(self.change[:, :, ::-1].cumsum(axis=2)[:, :, ::-1] - self.change)
