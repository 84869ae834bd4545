"""From booking curves to the demand of the departures that are on sale."""

from collections import defaultdict
from dataclasses import fields
from functools import cached_property

import numpy as np

from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import NONE
from paxcast_models.booking.legs import groups
from paxcast_models.booking.seasons import weekday
from paxcast_models.demand import ladders
from paxcast_models.demand.days import SellingDays
from paxcast_models.demand.model import Demand, Unconstrained

PAST = 112  # an inventory's latest departure dates, from which its demand is learned


def remaining_demand(cases: Cases) -> Demand:
    """Each case's demand as it was known at its origin; NaN where there is no history. Each origin costs one fit."""
    curves, size = cases.curves, len(cases)
    demand = Demand(
        np.zeros((size, curves.leads)), np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size, bool)
    )
    for origin in np.unique(cases.origin):
        asked, on_sale = np.flatnonzero(cases.origin == origin), Cases.open_at(curves, origin)
        on_sale = on_sale.where(np.isin(curves.inventory[on_sale.departure], curves.inventory[cases.departure[asked]]))
        found = History(on_sale).demand().where(on_sale.departure.searchsorted(cases.departure[asked]))
        for field in fields(Demand):
            getattr(demand, field.name)[asked] = getattr(found, field.name)
    return demand


class History:
    """All that some inventories have on sale at one origin, beside their latest departures.

    A row is a series. Its columns are its inventory's past dates, ending at column `PAST`, and then the open ones.
    """

    def __init__(self, cases: Cases) -> None:
        self.cases, curves, origin = cases, cases.curves, cases.origin[:1]
        self.series, self._first, self.row = np.unique(cases.series, return_index=True, return_inverse=True)
        inventory = np.unique(curves.inventory[cases.departure[self._first]], return_inverse=True)[1]
        source = cases.source[self._first]  # a thin series takes its sponsor's past, at its own size

        finished, self.column = curves.finished.latest(source, origin, PAST, origin), np.zeros(len(cases), int)
        dates = np.zeros((inventory.max() + 1, PAST + len(np.unique(cases.day))), int)
        for number, own in enumerate(dates):
            past, on_sale = finished[:, inventory == number], inventory[self.row] == number
            past = np.unique(curves.day[past[past != NONE]])[-PAST:]
            ahead, self.column[on_sale] = np.unique(cases.day[on_sale], return_inverse=True)
            own[PAST - len(past) : PAST + len(ahead)] = np.concatenate([past, ahead])
        self.column += PAST
        dates = dates[inventory]
        departure = np.full(dates.shape, NONE)
        departure[:, :PAST] = curves.listed_on(source[:, None], dates[:, :PAST])
        departure[self.row, self.column] = cases.departure
        self._past = departure[:, :PAST]

        sales, closed, snapshot = (
            np.ascontiguousarray(np.moveaxis(values[:-1].take(departure, axis=1), 0, 2))
            for values in (curves.sales, curves.closed, curves.snapshot_before)
        )
        leads = np.arange(curves.leads)
        at = self.row, self.column
        sales[at] = np.where(cases.observed[:, None] & (leads >= cases.lead[:, None]), sales[at], np.nan)
        sales[:, :PAST] *= cases.size[self._first, None, None]
        between = (snapshot > leads) & ~np.isnan(sales)
        for lead in leads[1:] if between.any() else ():  # a closure may have begun on any day since the last snapshot
            closed[:, :, lead] |= between[:, :, lead] & closed[:, :, lead - 1]
        self.days = SellingDays.of(sales, closed, inventory, weekday(dates))

    def demand(self) -> Demand:
        """Of each case. On a ladder, a class gets the customers for whom it is the dearest acceptable fare."""
        return self._demand(self.row, self.column, self.cases.lead, self.cases.sold)

    def turned_away(self) -> tuple[np.ndarray, np.ndarray]:
        """The series' own past departures, as numbered in the curves, and the demand that each refused."""
        curves = self.cases.curves
        row, column = np.nonzero(curves.learnable[self._past] & (curves.series[self._past] == self.series[:, None]))
        departure = self._past[row, column]
        return departure, self._demand(row, column, np.zeros(len(row), int), curves.finals[departure]).lost

    def _demand(self, row: np.ndarray, column: np.ndarray, lead: np.ndarray, sold: np.ndarray) -> Demand:
        model, pooled, shares = self._fitted
        has_past = self.cases.curves.learnable[self._past].any(axis=1)[pooled[row]]
        share, together = np.where(has_past, shares[row], np.nan), groups(pooled[row], column)
        whole = model.demand(pooled[row], column, lead, np.bincount(together, sold)[together])
        shared = np.where(share < 1, whole.deviation, whole.shared_deviation)
        return Demand(
            whole.by_day * share[:, None],
            whole.deviation * share,
            shared * share,
            whole.lost * share,
            whole.known & has_past,
        )

    def looks_like_ladder(self) -> np.ndarray:
        """Whether the sales of each case's inventory show fares without fences."""
        inventory, journeys = self.days.inventory, defaultdict(list)
        for rows in self._journeys:
            journeys[inventory[rows[0]]].append(rows)
        found = [number for number, own in journeys.items() if ladders.looks_like_ladder(self.days, own)]
        return np.isin(inventory[self.row], found)

    @cached_property
    def _fitted(self) -> tuple[Unconstrained, np.ndarray, np.ndarray]:
        """The model; and for each row, the row in which its ladder is pooled and its share of those customers."""
        frat5 = np.full(len(self.series), np.nan)
        np.fmax.at(frat5, self.row, self.cases.curves.frat5[self.cases.departure])
        pooled, shares, found = np.arange(len(self.series)), np.ones(len(self.series)), []
        for rows in (rows for rows in self._journeys if frat5[rows[-1]] > 1):
            willing = ladders.willing(self._fares[rows] / self._fares[rows[-1]], frat5[rows[-1]])
            pooled[rows], shares[rows] = rows[-1], np.diff(willing, prepend=0)
            found.append((rows, willing))
        return Unconstrained(ladders.pool(self.days, found) if found else self.days), pooled, shares

    @cached_property
    def _fares(self) -> np.ndarray:
        """Each row's mean fare on its open departures; 0 if it has none."""
        fares = self.cases.curves.fare_at(self.cases.departure, self.cases.lead)
        return np.asarray(np.bincount(self.row, np.nan_to_num(fares)) / np.bincount(self.row, fares > 0).clip(1))

    @cached_property
    def _journeys(self) -> list[np.ndarray]:
        """The rows of each pair of stops that is sold in several priced classes, dearest first."""
        rows = defaultdict(list)
        for row in np.argsort(-self._fares, kind="stable")[: np.count_nonzero(self._fares)]:
            rows[self.days.inventory[row], self.cases.curves.members[self.series[row]].route].append(row)
        return [np.array(classes) for classes in rows.values() if len(classes) > 1]
