"""The interval of a sum of forecasts. Departures go wrong together, so it is wider than independent errors give."""

from dataclasses import astuple, dataclass

import numpy as np
import polars as pl

from paxcast_models.booking.legs import groups

RECENT_DAYS = 365
WORST_ERROR = 3.0  # in units of a forecast's scale: one wild departure must not decide a correlation
PERIOD = 30  # days: forecasts made this far apart are taken as separate tests
USUAL_PERIODS = 2.0  # how many such tests `USUAL` counts for

# The next three were chosen on rail, air, hotel and simulated curves, for monthly totals to cover their level.
NEARER_DAYS = 1.3  # a month's departures are nearer each other than the examples, which are weeks apart
LEAD_POWER = 0.25  # more of an error is shared the further out it is made, as this power of the lead,
REFERENCE_LEAD, LONGEST_LEAD = 28, 120  # which is measured against the first of these, and capped at the second


@dataclass(frozen=True)
class Dependence:
    """The correlation between the errors of two forecasts made four weeks out, by what their departures share."""

    same_series: float
    same_day: float  # and the same market
    same_market: float
    unrelated: float

    @classmethod
    def fit(cls, examples: pl.DataFrame) -> "Dependence":
        """From the examples that a forecaster is fitted to."""
        scale = pl.col("scale").cast(pl.Float64)
        missed = ((pl.col("actual") - pl.col("guess")) / scale).clip(-WORST_ERROR, WORST_ERROR) * scale
        rows = examples.filter(~pl.col("is_revenue"), pl.col("origin") > pl.col("origin").max() - RECENT_DAYS)
        rows = rows.with_columns(scale, error=missed - scale * (missed.sum() / scale.sum()).over("lead"))
        origin, error, scales = (rows[name].to_numpy() for name in ("origin", "error", "scale"))
        if not error.any():
            return USUAL
        pairs = _Pairs(np.unique(origin, return_inverse=True)[1], rows)
        shared = pairs.products(error).sum(axis=1) / (error**2).sum()
        possible = pairs.products(scales * pairs.exposure).sum(axis=1) / (scales**2).sum()
        usual = np.array(astuple(USUAL))
        found = np.divide(NEARER_DAYS * shared, possible, out=usual.copy(), where=possible > 1e-6).clip(0, 1)
        periods = np.ptp(origin) / PERIOD
        trust = periods / (periods + USUAL_PERIODS)
        # Square roots are averaged, since a small correlation is measured more surely than a large one.
        return cls(*((trust * np.sqrt(found) + (1 - trust) * np.sqrt(usual)) ** 2).round(4).tolist())

    def margins(self, total: np.ndarray, rows: pl.DataFrame, own: np.ndarray) -> np.ndarray:
        """How far the interval of each total reaches (measures, totals), from each row's `own` (measures, rows).

        `total` numbers, from 0, the total that each row is part of. `rows` have `market`, `series`, `day` and `lead`.
        """
        pairs, correlations = _Pairs(total, rows), np.array(astuple(self))
        variances = [np.bincount(total, one**2) + correlations @ pairs.products(one * pairs.exposure) for one in own]
        return np.asarray(np.sqrt(np.clip(variances, 0, None)))


USUAL = Dependence(same_series=0.35, same_day=0.35, same_market=0.21, unrelated=0.07)
"""For a history that is too short to tell."""


class _Pairs:
    """The pairs of rows within each group, by the fields of `Dependence`."""

    def __init__(self, group: np.ndarray, rows: pl.DataFrame) -> None:
        market, series, day, lead = (rows[name].to_numpy() for name in ("market", "series", "day", "lead"))
        self.exposure = (lead.clip(1, LONGEST_LEAD) / REFERENCE_LEAD) ** LEAD_POWER
        self._group = group
        self._subgroups = groups(group, series), groups(group, market, day), groups(group, market), group

    def products(self, values: np.ndarray) -> np.ndarray:
        """The sums (kinds of pair, groups) of the products of two different rows' `values`."""
        # A subgroup's sum, times each of its values, gives all of its pairs and each row with itself.
        series, day, market, whole = (
            np.bincount(self._group, values * (np.bincount(each, values)[each] - values)) for each in self._subgroups
        )
        return np.array([series, day, market - series - day, whole - market])
