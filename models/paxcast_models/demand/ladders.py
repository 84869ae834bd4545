"""Fares without fences, where everybody buys the cheapest class that is open, if they will pay that much."""

from dataclasses import replace

import numpy as np

from paxcast_models.demand.days import SellingDays

LADDER_SHARE = 0.2  # dearer classes that sell less than this share of their usual while a cheaper one is open
LADDER_EVIDENCE = 20  # tickets that they would have sold on those days, had they customers of their own
FENCED_SHARE = 0.05  # of a journey's sales, which its dearer classes are taken to have if they have any customers


def willing(multiple: np.ndarray, frat5: np.ndarray | float) -> np.ndarray:
    """The share of the customers for the lowest fare who would pay that `multiple` of it."""
    return np.asarray(0.5 ** ((multiple - 1) / (frat5 - 1))).clip(1e-6)


def pool(days: SellingDays, ladders: list[tuple[np.ndarray, np.ndarray]]) -> SellingDays:
    """Put each ladder's sales in its cheapest series. A ladder is its series, dearest first, and who is `willing`."""
    change, reach, closed = days.change.copy(), days.reach.copy(), days.closed.copy()
    for rows, shares in ladders:
        sold, shares = change[rows].clip(0), shares[:, None, None]
        cheapest_open = (shares * (reach[rows] > 0) * ~closed[rows]).max(axis=0)
        # The time spent at each price goes by its sales over its share. The last price waited for one sale more.
        last = np.where(cheapest_open > 0, 1, 1e-9)
        mean_share = (sold.sum(axis=0) + last) / (
            (sold / shares).sum(axis=0) + last / np.where(last < 1, 1, cheapest_open)
        )
        seen, total = reach[rows].any(axis=0), change[rows].sum(axis=0)
        change[rows], reach[rows], closed[rows] = 0, 0, False
        change[rows[-1]], reach[rows[-1]], closed[rows[-1]] = total, seen * mean_share, seen & (cheapest_open == 0)
    return replace(days, change=change, reach=reach, closed=closed)


def looks_like_ladder(days: SellingDays, journeys: list[np.ndarray]) -> bool:
    """Whether dearer classes all but stop selling while a cheaper one is open. A journey is its rows, dearest first."""
    found, expected = np.sum([_undercut_sales(days, rows) for rows in journeys], axis=0)
    return bool(expected >= LADDER_EVIDENCE and found < LADDER_SHARE * expected)


def _undercut_sales(days: SellingDays, rows: np.ndarray) -> tuple[float, float]:
    """What the dearer classes sold while a cheaper one was open, and what they would have with customers of their own.

    That is their rate at the same lead with none open, and at least a small share of all sales.
    """
    sold, seen = days.change[rows].clip(0), days.reach[rows] > 0
    is_open = seen & ~days.closed[rows]
    on_sale = is_open[:-1].copy()
    if not (days.closed[rows[1:]] & is_open[0]).any():  # no class closures are recorded, so go by sales
        is_open[:, :, 1:] &= (sold[:, :, 1:] > 0) & (sold[:, :, :-1] > 0)  # it sold that day, and again the next
        on_sale[:, :, 0] = False
    undercut = np.logical_or.accumulate(is_open[:0:-1])[::-1]
    on_sale &= np.arange(sold.shape[2]) < days.opening[rows[0]]  # a first snapshot holds the sales of many days
    alone, beside = on_sale & ~undercut, on_sale & undercut
    usual = (sold[:-1] * alone).sum(axis=1) / alone.sum(axis=1).clip(1) * beside.sum(axis=1)
    least = FENCED_SHARE / len(beside) * (sold.sum(axis=0) * beside).sum(axis=1)
    return float((sold[:-1] * beside).sum()), float(np.maximum(usual, least).sum())
