"""How far each departure's demand lies above or below its series' pace.

Bookings are Poisson, with the pace multiplied by gamma factors of mean 1. Three are nested: one for a departure, one
for each series on it, and one for each stage of that series' selling. Their variances are learned for each inventory,
and they decide how much early sales say about late ones. This is Jewell's hierarchical credibility.
"""

from dataclasses import dataclass

import numpy as np

STAGES = np.array([0, 2, 5, 12, 28, 60])  # the first lead of each stage of selling
WEEKDAY_VARIANCE = 0.3**2
TREND_VARIANCE = 0.1**2
TREND_DEPARTURES = 14  # over which a neighbour's weight in the trend falls by a factor of e
PRIOR_VARIANCE = 0.15**2  # of the learned factors, until the data outweighs it
PRIOR_WEIGHT = 3  # in well-observed factors


@dataclass
class Factor:
    """One kind of gamma factor, and its variance in each row's inventory and, if it has that axis, in each stage."""

    value: np.ndarray
    variance: np.ndarray

    @classmethod
    def unit(cls, *shape: int) -> "Factor":
        return cls(np.ones(shape), np.full((shape[0],) + (1,) * (len(shape) - 1), PRIOR_VARIANCE))

    def discount(self, expected: np.ndarray) -> np.ndarray:
        """What a booking is worth as evidence of anything above this factor, where that many are `expected`."""
        return np.asarray(1 / (1 + self.variance * expected))

    def update(
        self, sold: np.ndarray, expected: np.ndarray, doubt: np.ndarray | float, pooled: np.ndarray
    ) -> np.ndarray:
        """Take the posterior mean, and re-estimate the variance by Schall's method over the rows that are `pooled`.

        `doubt` is the relative variance of `expected`. Returns the relative variance of `expected` times the factor.
        """
        discount = self.discount(expected)
        self.value = (1 + self.variance * sold) * discount
        posterior = self.variance * discount + discount**2 * doubt
        freedom = ((1 - discount) * (1 - expected * discount * doubt).clip(0)).sum(axis=1)
        squares = ((self.value - 1) ** 2).sum(axis=1)
        variance = (pooled @ squares + PRIOR_WEIGHT * PRIOR_VARIANCE) / (pooled @ freedom + PRIOR_WEIGHT)
        self.variance = variance[:, None]
        return np.asarray(posterior)


class Levels:
    """The factors of several inventories, improved by each call of `update`."""

    def __init__(self, inventory: np.ndarray, weekday: np.ndarray) -> None:
        """`inventory` (series,) is numbered from 0, and `weekday` is (series, departures)."""
        (series, departures), first = weekday.shape, np.unique(inventory, return_index=True)[1]
        self.inventory, self.weekday = inventory, weekday
        self.by_weekday = (weekday[:, None] == np.arange(7)[:, None]).astype(np.float32)  # (series, 7, departures)
        self.members = (inventory == np.arange(len(first))[:, None]).astype(float)
        self._weekdays = self.by_weekday[first].astype(float)
        apart = np.abs(np.arange(departures) - np.arange(departures)[:, None])
        self._neighbours = np.exp(-apart / TREND_DEPARTURES) * (apart > 0)
        self.week, self.trend = np.ones((2, len(first), departures))
        self.pattern = Factor.unit(series, 7, len(STAGES))  # a series' own weekdays, early and late
        self.departure = Factor.unit(len(first), departures)
        self.series = Factor.unit(series, departures)
        self.stage = Factor.unit(series, departures, len(STAGES))
        self.shared_doubt = self.doubt = np.zeros((series, departures))  # relative variances of `level`

    def level(self) -> np.ndarray:
        """(series, departures): all the factors that hold throughout a departure's selling."""
        return np.asarray((self.week * self.trend * self.departure.value)[self.inventory] * self.series.value)

    def by_stage(self) -> np.ndarray:
        """(series, departures, stages): every factor."""
        return np.asarray(self.level()[:, :, None] * self._pattern() * self.stage.value)

    def update(self, sold: np.ndarray, at_pace: np.ndarray) -> None:
        """Learn from bookings, and those that the pace alone expects, both (series, departures, stages)."""
        of, siblings = self.inventory, self.members[self.inventory]
        expected = at_pace * self._pattern()

        # Upwards, each factor passes on what is left of the evidence once its own variance is allowed for.
        by_stage = self.stage.discount(expected * self.level()[:, :, None])
        series_sold, series_expected = (np.einsum("sdb,sdb->sd", by_stage, counts) for counts in (sold, expected))
        by_series = self.series.discount(series_expected * self.level() / self.series.value)
        all_sold, all_expected = (self.members @ (by_series * counts) for counts in (series_sold, series_expected))
        by_departure = self.departure.discount(all_expected * self.week * self.trend)

        # Downwards, each is estimated given those above it.
        top_sold, top_expected = by_departure * all_sold, by_departure * all_expected
        weekly = np.einsum("iwd,cid->ciw", self._weekdays, [top_sold, top_expected * self.trend])
        self.week = np.einsum("iwd,iw->id", self._weekdays, _posterior(weekly, WEEKDAY_VARIANCE))
        self.trend = _posterior(np.array([top_sold, top_expected * self.week]) @ self._neighbours, TREND_VARIANCE)
        usual = self.week * self.trend
        self.shared_doubt = self.departure.update(all_sold, all_expected * usual, 0, np.eye(len(usual)))[of]
        shared = (usual * self.departure.value)[of]
        self.doubt = self.series.update(series_sold, series_expected * shared, self.shared_doubt, siblings)
        self.stage.update(sold, expected * self.level()[:, :, None], self.doubt[:, :, None], siblings)
        weekly_sold, weekly_expected = (self.by_weekday @ (by_stage * n) for n in (sold, at_pace * shared[:, :, None]))
        self.pattern.update(weekly_sold, weekly_expected, 0, siblings)

    def _pattern(self) -> np.ndarray:
        return np.asarray(self.pattern.value[np.arange(len(self.weekday))[:, None], self.weekday])


def _posterior(counts: np.ndarray, variance: float) -> np.ndarray:
    sold, expected = counts
    return np.asarray((1 + variance * sold) / (1 + variance * expected))
