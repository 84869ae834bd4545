"""The paper's two correlations, taken over the same period of last year or, failing that, the trailing year."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from paxcast_models.booking import masked
from paxcast_models.booking.curves import Curves
from paxcast_models.booking.seasons import YEAR

FLOOR = 0.01  # stands in for a negative or undefined correlation
LEADS = 60  # the longest lead that the paper's methods compare
LAGS = 14  # how many lags are reported
PERIOD = 147  # the paper's 21 weeks
_MONDAY = 4  # 1970-01-05


@dataclass(frozen=True)
class Correlations:
    """Both correlations of several series at one origin."""

    series_id: np.ndarray
    by_lead: np.ndarray  # c_j (series, LEADS + 1); c_0 is 1, or FLOOR if the series has too few finals to correlate
    by_lag: np.ndarray  # c'_k (series, weekdays from Monday, LAGS), for k from 1
    last_year: np.ndarray  # (series,): whether they come from last year's period

    @classmethod
    def of(cls, curves: Curves, origin: int) -> "Correlations":
        series = np.flatnonzero([not member.sponsor_only for member in curves.members])
        origins, leads = np.full(len(series), origin), np.arange(LEADS + 1)
        by_lead = np.array([lead_correlation(curves, s, origin, leads) for s in series.tolist()], np.float32)
        lags = np.arange(1, LAGS + 1)[:, None]
        by_lag = np.array([lag_correlation(curves, series, origins, np.array(_MONDAY + n), lags) for n in range(7)])
        last_year = has_last_year(curves, series, origins)
        return cls(curves.ids[series], by_lead, by_lag.transpose(2, 0, 1).astype(np.float32), last_year)

    @classmethod
    def join(cls, parts: Sequence["Correlations"]) -> "Correlations":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def of_series(self, ids: np.ndarray) -> "Correlations":
        """Of these series, leaving out those with too few finals to correlate, unless all are such."""
        chosen = np.isin(self.series_id, ids)
        measured = chosen & (self.by_lead[:, 0] > FLOOR)
        return Correlations(
            *(getattr(self, field.name)[measured if measured.any() else chosen] for field in fields(self))
        )


def has_last_year(curves: Curves, series: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """Whether the series ran in at least two thirds of the 21 weeks around this date last year."""
    ends = origin - YEAR + PERIOD // 2 - np.arange(0, PERIOD, 7)[:, None]
    latest = curves.finished.latest(series, ends[:, None], 1, origin)[:, 0]
    return np.asarray(((latest >= 0) & (curves.day[latest] > ends - 7)).sum(axis=0) >= 14)


def lead_correlation(curves: Curves, series: int, origin: int, leads: np.ndarray) -> np.ndarray:
    """c_j: how closely sales j days before departure followed final sales, for each j of `leads`."""
    own, at = np.array([series]), np.array([origin])
    last, length = _period(curves, own, at)
    past = curves.departed_on(own, last - np.arange(length[0]), at)
    past = past[past >= 0, None]
    return _floored(masked.correlation(curves.at(past, leads), curves.finals[past]))


def lag_correlation(
    curves: Curves, series: np.ndarray, origin: np.ndarray, day: np.ndarray, lags: np.ndarray
) -> np.ndarray:
    """c'_k: how closely finals on the weekday of `day` followed those k days earlier, for `lags` (n, cases)."""
    last, length = _period(curves, series, origin)
    days = last - (last - day) % 7 - np.arange(0, length.max(initial=0), 7)[:, None]
    finals = np.where(days > last - length, curves.finals[curves.departed_on(series, days, origin)], np.nan)
    earlier = curves.finals[curves.departed_on(series, days[:, None] - lags, origin)]  # (weeks, lags, cases)
    return _floored(masked.correlation(earlier, finals[:, None]))


def _floored(correlations: np.ndarray) -> np.ndarray:
    return np.asarray(np.fmax(correlations, FLOOR))


def _period(curves: Curves, series: np.ndarray, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The last day and the length of the period to correlate over."""
    last_year = has_last_year(curves, series, origin)
    return np.where(last_year, origin - YEAR + PERIOD // 2, origin), np.where(last_year, PERIOD, YEAR + 1)
