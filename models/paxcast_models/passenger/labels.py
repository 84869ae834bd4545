"""Who is high value on a day, and who is one window later (section 1.2 of the paper)."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from paxcast_models.passenger.columns import PREVIOUS, RFM
from paxcast_models.passenger.features import Columns, is_active
from paxcast_models.passenger.settings import Settings
from paxcast_models.passenger.value import BETA, Scale, rfm, value

HIGH_SHARE = 0.2
CLUSTERS = 8
_CLUSTERED_ROWS = 50_000
_STRAY_SHARE = 0.002  # of the passengers, whose first trips may lie before the records really begin
_SEGMENTS = np.array(["low", "high", "dormant"], object)
_USUAL_RECENCY = 0.7  # the scaled R of someone who travels two or three times in a window


@dataclass(frozen=True)
class Clusters:
    """The paper's rule: K-means on R, F, M and V. A cluster is high if its R, F and M all beat the overall means."""

    scale: Scale
    centres: NDArray[np.float64]
    high: NDArray[np.bool_]

    @classmethod
    def fit(cls, raw: NDArray[np.float64], seed: int) -> Self:
        from sklearn.cluster import KMeans  # a second of start-up, which the default rule need not pay
        from sklearn.exceptions import ConvergenceWarning
        from threadpoolctl import threadpool_limits

        scale = Scale.fit(raw)
        points = _with_value(scale(raw))
        # Sorted first, so that the order of the passengers changes nothing.
        sample = np.random.default_rng(seed).permutation(points[np.lexsort(points.T)])[:_CLUSTERED_ROWS]
        with threadpool_limits(1), warnings.catch_warnings():  # threads add in no fixed order
            warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct passengers than clusters
            centres = KMeans(min(CLUSTERS, len(sample)), n_init=10, random_state=seed).fit(sample).cluster_centers_
        varies = np.flatnonzero(np.ptp(points[:, :3], axis=0))
        high = (centres[:, varies] > points.mean(axis=0)[varies]).all(axis=1) & bool(len(varies))
        return cls(scale, centres, high)

    def is_high(self, raw: NDArray[np.float64]) -> NDArray[np.bool_]:
        points = _with_value(self.scale(raw))
        distances = [((points - centre) ** 2).sum(axis=1) for centre in self.centres]
        return np.asarray(self.high[np.argmin(distances, axis=0)])


@dataclass(frozen=True)
class ValueRule:
    """What it takes to be high value on one day, among everyone with a trip in the window that ends on it."""

    scale: Scale
    line: float
    """The 80th percentile of V. Under the default rule, whoever is above it is high value."""
    clusters: Clusters | None
    history_days: int
    """How far back the records reach, a few stray old trips aside."""

    @classmethod
    def fit(cls, features: Columns, settings: Settings) -> Self | None:
        """Reads only `RFM` and `days_since_first_trip`. There is no rule if nobody has a trip in the window."""
        raw = rfm(features)[is_active(features, settings.window_days)]
        if not len(raw):
            return None
        scale = Scale.fit(raw, cap=99)
        line = float(np.quantile(value(scale(raw)), 1 - HIGH_SHARE))
        first_trips = np.fmax(features["days_since_first_trip"], features["days_since_last_trip"])
        history_days = int(np.nanquantile(first_trips, 1 - _STRAY_SHARE, method="higher")) + 1
        return cls(scale, line, Clusters.fit(raw, settings.seed) if settings.labels == "kmeans" else None, history_days)

    @cached_property
    def worth(self) -> tuple[float, float]:
        """One trip and one unit of spend, each as a fraction of the high-value threshold."""
        per_trip, per_spend = BETA[1:] / self.scale.span[1:]
        needed = self.line - BETA[0] * _USUAL_RECENCY + per_trip * self.scale.low[1] + per_spend * self.scale.low[2]
        needed = max(needed, per_trip / 2)
        return float(per_trip / needed), float(per_spend / needed)

    def example(self) -> tuple[int, float]:
        """A number of trips, and the spend that with them and a usual recency just reaches the threshold."""
        per_trip, per_spend = self.worth
        trips = max(round(BETA[1] / (BETA[1] + BETA[2]) / per_trip), 1)
        return trips, max(1 - per_trip * trips, 0) / per_spend

    def value(self, features: Columns) -> NDArray[np.float64]:
        return value(self.scale(rfm(features)))

    def is_high(self, features: Columns) -> NDArray[np.bool_]:
        return self.clusters.is_high(rfm(features)) if self.clusters else self.value(features) > self.line

    def is_high_later(self, later: Columns, settings: Settings) -> NDArray[np.bool_]:
        """Label the same passengers one window on: by this same line, or under the paper's rule by new clusters."""
        active = is_active(later, settings.window_days)
        if not self.clusters:
            return active & self.is_high(later)
        raw = np.where(active[:, None], rfm(later), [-settings.window_days, 0, 0])
        return active & Clusters.fit(raw, settings.seed).is_high(raw)

    def segments(self, features: Columns, window_days: int) -> NDArray[np.object_]:
        """`low`, `high` or `dormant` for each passenger."""
        return np.asarray(_SEGMENTS[np.where(is_active(features, window_days), self.is_high(features), -1)])


@dataclass(frozen=True)
class ValueRules:
    """The rule of one day, and the rule of a window before, if anybody is known to have been active then."""

    current: ValueRule
    previous: ValueRule | None

    @classmethod
    def fit(cls, features: Columns, settings: Settings) -> Self | None:
        """Reads only what `rfm_features` gives."""
        current = ValueRule.fit(features, settings)
        return cls(current, ValueRule.fit(_window_before(features), settings)) if current else None

    def segments(self, features: Columns, window_days: int) -> tuple[NDArray[np.object_], NDArray[np.object_]]:
        """Each passenger's segment now, and a window before, which is None where that is unknown."""
        before, previous = _window_before(features), np.full(len(features["trips"]), None)
        if self.previous:
            is_known = ~np.isnan(before["trips"] + before["spend"] + before["days_since_last_trip"])
            np.copyto(previous, self.previous.segments(before, window_days), where=is_known | (before["trips"] == 0))
        return self.current.segments(features, window_days), previous


def _window_before(features: Columns) -> Columns:
    before = {name: features[previous] for name, previous in zip(RFM, PREVIOUS, strict=True)}
    return before | {"days_since_first_trip": before["days_since_last_trip"]}


def _with_value(scaled: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.column_stack([scaled, value(scaled)])
