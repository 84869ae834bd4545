"""One model for all series, which corrects the first guess: a median regression and boosted trees, blended.

Both learn the guess's error in units of its scale. How far each is trusted is settled on the latest departures, by
copies that were fitted without them.
"""

from dataclasses import dataclass
from itertools import product
from threading import Lock

import numpy as np

from paxcast_models.progress import Progress, silent
from paxcast_models.trees import Trees

KNOTS = np.array([1, 3, 7, 14, 28, 56, 112, 224, 365])  # the leads that are learned; others are interpolated
MIN_ROWS = 100
TREE_ROWS = 9000
TRIAL_ROWS = 3600  # for the copy that is only tried
PENALTY = 500.0
HALF_LIFE = 365.0  # days
BANDWIDTH = 0.8  # in log lead
CLIP = 3.0  # standard deviations of a feature
TREE_CLIP = 0.75  # errors are cut to this, so that trees head for the median
PRIOR_DATES = 120.0  # how many departure dates of validation the prior blend counts for
PRIOR_BLEND = np.array([0.45, 0.45])
CLUSTER_DAYS = 14  # days of origins that tend to go wrong together,
CLUSTER_SHRINKAGE = 0.7  # and the share of their common mean that is taken out before the regression
HELD_OUT_DATES = 90  # at most; otherwise the latest third

_LEAST_CLOSENESS = 0.1  # rows at leads further from a knot are left out of its regression
_LEAST_SPREAD = 0.05  # keeps a feature that hardly varies from being blown up
_LEAST_ERROR = 0.3  # smaller errors count as squared, which keeps the reweighting stable
_FEATURE_OUTLIER, _ERROR_OUTLIER = 5, 1.5  # values are cut to these in a cluster's mean
_MOST_BLEND = 1.21  # the two weights add up to less

_ONE_FIT = Lock()  # scikit-learn swaps the process's warning filters while it fits, which threads must not do at once


@dataclass(frozen=True)
class Rows:
    """Inputs by row. The first `linear` columns of `x` are those that a linear model can use."""

    x: np.ndarray
    linear: int
    lead: np.ndarray

    def where(self, chosen: np.ndarray) -> "Rows":
        return Rows(self.x[chosen], self.linear, self.lead[chosen])


@dataclass(frozen=True)
class MedianRegression:
    """Least absolute error with a ridge penalty, at each of KNOTS."""

    spreads: np.ndarray  # (knots, features)
    slopes: np.ndarray  # (knots, features)

    @classmethod
    def fit(cls, rows: Rows, y: np.ndarray, weights: np.ndarray) -> "MedianRegression":
        spreads = np.ones((len(KNOTS), rows.linear), np.float32)
        slopes = np.zeros_like(spreads)
        for at, knot in enumerate(KNOTS):
            closeness = np.exp(-0.5 * (np.log(rows.lead / knot) / BANDWIDTH) ** 2)
            near = closeness > _LEAST_CLOSENESS
            if near.sum() < MIN_ROWS // 2:
                continue
            x, mass = rows.x[near, : rows.linear], (closeness * weights)[near].astype(np.float32)
            spreads[at] = np.sqrt(mass @ x**2 / mass.sum()) + _LEAST_SPREAD
            x, target = _standard(x, spreads[at]), y[near].astype(np.float32)
            for _ in range(3):  # reweighted least squares
                root = np.sqrt(mass / np.maximum(np.abs(target - x @ slopes[at]), _LEAST_ERROR))
                weighted = x * root[:, None]
                gram = weighted.T @ weighted + PENALTY * np.eye(x.shape[1])
                slopes[at] = np.linalg.solve(gram, weighted.T @ (root * target))
        return cls(spreads, slopes)

    def predict(self, rows: Rows) -> np.ndarray:
        result = np.zeros(len(rows.x))
        for spreads, slopes, share in zip(self.spreads, self.slopes, knot_shares(rows.lead), strict=True):
            near = share > 0
            result[near] += share[near] * (_standard(rows.x[near, : rows.linear], spreads) * slopes).sum(axis=1)
        return result


@dataclass(frozen=True)
class Pooled:
    ridge: MedianRegression
    trees: Trees
    blend: np.ndarray  # the weights of the regression's and the trees' corrections

    def predict(self, rows: Rows) -> np.ndarray:
        return np.asarray(self.blend[0] * self.ridge.predict(rows) + self.blend[1] * self.trees.predict(rows.x))


def fit_pooled(
    rows: Rows, y: np.ndarray, size: np.ndarray, day: np.ndarray, seed: int, progress: Progress = silent
) -> tuple[Pooled | None, np.ndarray]:
    """Learn the errors `y` (rows,) of departures on `day`, which are in units of `size`.

    Gives the model, if there is enough to learn from, and each row's correction as made without seeing that row.
    """
    dates, out_of_sample = np.unique(day), np.zeros(len(y))
    latest = held_out(day)
    if (~latest).sum() < MIN_ROWS:
        return None, out_of_sample
    weights = size * 0.5 ** ((dates[-1] - day) / HALF_LIFE)
    by_lead = np.unique(rows.lead, return_inverse=True)[1]
    weights /= (np.bincount(by_lead, size) / np.bincount(by_lead))[by_lead]  # every lead matters alike

    def fit(chosen: np.ndarray, most_rows: int) -> tuple[MedianRegression, Trees]:
        part, mass = rows.where(chosen), weights[chosen] / weights[chosen].mean()
        regression = MedianRegression.fit(*_demean_clusters(part, y[chosen], mass, day[chosen]), mass)
        return regression, _fit_trees(part, y[chosen], mass, most_rows, seed)

    regression, trees = fit(~latest, TRIAL_ROWS)
    progress(0.5, "Fitting the pooled model")
    corrections = np.array([regression.predict(rows.where(latest)), trees.predict(rows.x[latest])])
    blend = _choose_blend(corrections, y[latest], weights[latest], len(np.unique(day[latest])))
    out_of_sample[latest] = blend @ corrections
    return Pooled(*fit(np.ones(len(y), bool), TREE_ROWS), blend), out_of_sample


def held_out(day: np.ndarray) -> np.ndarray:
    """The rows of the latest departures, on which the model is tried before it learns from them."""
    dates = np.unique(day)
    return day >= dates[-min(HELD_OUT_DATES, len(dates) // 3)] if len(dates) >= 3 else np.ones(len(day), bool)


def knot_shares(lead: np.ndarray) -> np.ndarray:
    """The weights (knots, rows) that interpolate between KNOTS on a logarithmic scale."""
    position = np.interp(np.log(lead), np.log(KNOTS), np.arange(len(KNOTS)))
    return np.asarray(np.maximum(1 - np.abs(position - np.arange(len(KNOTS))[:, None]), 0))


def _demean_clusters(rows: Rows, y: np.ndarray, weights: np.ndarray, day: np.ndarray) -> tuple[Rows, np.ndarray]:
    """One shock to demand moves every forecast of a fortnight, and must not count as hundreds of independent errors."""
    cluster = np.unique((rows.lead << 32) + (day - rows.lead) // CLUSTER_DAYS, return_inverse=True)[1]
    mass = np.bincount(cluster, weights)

    def demeaned(values: np.ndarray, most: float) -> np.ndarray:
        shared = np.bincount(cluster, weights * values.clip(-most, most)) / mass
        return np.asarray(values - (CLUSTER_SHRINKAGE * shared).astype(np.float32)[cluster])

    x = np.column_stack([demeaned(column, _FEATURE_OUTLIER) for column in rows.x.T[: rows.linear]])
    return Rows(x, rows.linear, rows.lead), demeaned(y, _ERROR_OUTLIER)


def _choose_blend(corrections: np.ndarray, y: np.ndarray, weights: np.ndarray, dates: int) -> np.ndarray:
    options = np.array([pair for pair in product(np.linspace(0, 1, 6), repeat=2) if sum(pair) < _MOST_BLEND])
    best = options[np.argmin(np.abs(y - options @ corrections) @ weights)]
    return np.asarray((dates * best + PRIOR_DATES * PRIOR_BLEND) / (dates + PRIOR_DATES))


def _fit_trees(rows: Rows, y: np.ndarray, weights: np.ndarray, most_rows: int, seed: int) -> Trees:
    from sklearn.ensemble import HistGradientBoostingRegressor  # slow to import, and not needed to serve
    from threadpoolctl import threadpool_limits

    # Drawing rows by weight is several times faster than scikit-learn's weighted fit, and bounds the work.
    n, cumulative = min(len(y), most_rows), weights.cumsum()
    drawn = cumulative.searchsorted((np.arange(n) + 0.5) / n * cumulative[-1])
    model = HistGradientBoostingRegressor(
        max_iter=32,
        learning_rate=0.14,
        max_leaf_nodes=12,
        min_samples_leaf=60,
        max_features=0.15,
        max_bins=31,
        early_stopping=False,
        random_state=seed,
    )
    with _ONE_FIT, threadpool_limits(1, "openmp"):  # trees this small are slower on several threads
        return Trees.of(model.fit(rows.x[drawn], y[drawn].clip(-TREE_CLIP, TREE_CLIP)))


def _standard(x: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    return np.asarray((x / spreads).clip(-CLIP, CLIP))
