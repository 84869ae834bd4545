"""One model for all series, which corrects the first guess: a ridge regression and boosted trees, blended.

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
CLIP = 3.0  # standard deviations of a sign
TREE_CLIP = 0.75  # errors are cut to this, so that trees head for the median
DOUBT = 120.0  # how many departure dates of evidence the usual blend counts for
USUAL_BLEND = np.array([0.45, 0.45])
SPELL = 14  # days of origins that tend to go wrong together,
SPELL_DISCOUNT = 0.7  # and how much of what they share the ridge does not learn from

_ONE_FIT = Lock()  # scikit-learn swaps the process's warning filters while it fits, which threads must not do at once


@dataclass(frozen=True)
class Rows:
    """Inputs by row. The first `signs` columns of `x` are those that a linear model can use."""

    x: np.ndarray
    signs: int
    lead: np.ndarray

    def where(self, chosen: np.ndarray) -> "Rows":
        return Rows(self.x[chosen], self.signs, self.lead[chosen])


@dataclass(frozen=True)
class Ridge:
    """Least absolute error with a ridge penalty, at each of KNOTS."""

    spreads: np.ndarray  # (knots, signs)
    slopes: np.ndarray  # (knots, signs)

    @classmethod
    def fit(cls, rows: Rows, y: np.ndarray, weights: np.ndarray) -> "Ridge":
        spreads = np.ones((len(KNOTS), rows.signs), np.float32)
        slopes = np.zeros_like(spreads)
        for at, knot in enumerate(KNOTS):
            closeness = np.exp(-0.5 * (np.log(rows.lead / knot) / BANDWIDTH) ** 2)
            near = closeness > 0.1
            if near.sum() < MIN_ROWS // 2:
                continue
            x, mass = rows.x[near, : rows.signs], (closeness * weights)[near].astype(np.float32)
            spreads[at] = np.sqrt(mass @ x**2 / mass.sum()) + 0.05
            x, target = _standard(x, spreads[at]), y[near].astype(np.float32)
            for _ in range(3):  # reweighted least squares
                root = np.sqrt(mass / np.maximum(np.abs(target - x @ slopes[at]), 0.3))
                weighted = x * root[:, None]
                gram = weighted.T @ weighted + PENALTY * np.eye(x.shape[1])
                slopes[at] = np.linalg.solve(gram, weighted.T @ (root * target))
        return cls(spreads, slopes)

    def predict(self, rows: Rows) -> np.ndarray:
        result = np.zeros(len(rows.x))
        for spreads, slopes, share in zip(self.spreads, self.slopes, knot_shares(rows.lead), strict=True):
            near = share > 0
            result[near] += share[near] * (_standard(rows.x[near, : rows.signs], spreads) * slopes).sum(axis=1)
        return result


@dataclass(frozen=True)
class Pooled:
    ridge: Ridge
    trees: Trees
    blend: np.ndarray  # the weights of the ridge's and the trees' corrections

    def predict(self, rows: Rows) -> np.ndarray:
        return np.asarray(self.blend[0] * self.ridge.predict(rows) + self.blend[1] * self.trees.predict(rows.x))


def fit_pooled(
    rows: Rows, y: np.ndarray, size: np.ndarray, day: np.ndarray, seed: int, progress: Progress = silent
) -> tuple[Pooled | None, np.ndarray]:
    """The model, if there is enough to learn from, and each row's correction as made without seeing that row."""
    dates, honest = np.unique(day), np.zeros(len(y))
    latest = held_out(day)
    if (~latest).sum() < MIN_ROWS:
        return None, honest
    weights = size * 0.5 ** ((dates[-1] - day) / HALF_LIFE)
    by_lead = np.unique(rows.lead, return_inverse=True)[1]
    weights /= (np.bincount(by_lead, size) / np.bincount(by_lead))[by_lead]  # every lead matters alike

    def fit(chosen: np.ndarray, most_rows: int) -> tuple[Ridge, Trees]:
        part, mass = rows.where(chosen), weights[chosen] / weights[chosen].mean()
        ridge = Ridge.fit(*_discount_spells(part, y[chosen], mass, day[chosen]), mass)
        return ridge, _fit_trees(part, y[chosen], mass, most_rows, seed)

    ridge, trees = fit(~latest, TRIAL_ROWS)
    progress(0.5, "Fitting the pooled model")
    corrections = np.array([ridge.predict(rows.where(latest)), trees.predict(rows.x[latest])])
    blend = _choose_blend(corrections, y[latest], weights[latest], len(np.unique(day[latest])))
    honest[latest] = blend @ corrections
    return Pooled(*fit(np.ones(len(y), bool), TREE_ROWS), blend), honest


def held_out(day: np.ndarray) -> np.ndarray:
    """The rows of the latest departures, on which the model is tried before it learns from them."""
    dates = np.unique(day)
    return day >= dates[-min(90, len(dates) // 3)] if len(dates) >= 3 else np.ones(len(day), bool)


def knot_shares(lead: np.ndarray) -> np.ndarray:
    """The weights (knots, rows) that interpolate between KNOTS on a logarithmic scale."""
    position = np.interp(np.log(lead), np.log(KNOTS), np.arange(len(KNOTS)))
    return np.asarray(np.maximum(1 - np.abs(position - np.arange(len(KNOTS))[:, None]), 0))


def _discount_spells(rows: Rows, y: np.ndarray, weights: np.ndarray, day: np.ndarray) -> tuple[Rows, np.ndarray]:
    """One shock to demand moves every forecast of a fortnight, and must not count as hundreds of separate lessons."""
    spell = np.unique((rows.lead << 32) + (day - rows.lead) // SPELL, return_inverse=True)[1]
    mass = np.bincount(spell, weights)

    def discounted(values: np.ndarray, most: float) -> np.ndarray:
        shared = np.bincount(spell, weights * values.clip(-most, most)) / mass
        return np.asarray(values - (SPELL_DISCOUNT * shared).astype(np.float32)[spell])

    x = np.column_stack([discounted(sign, 5) for sign in rows.x.T[: rows.signs]])
    return Rows(x, rows.signs, rows.lead), discounted(y, 1.5)


def _choose_blend(corrections: np.ndarray, y: np.ndarray, weights: np.ndarray, dates: int) -> np.ndarray:
    options = np.array([pair for pair in product(np.linspace(0, 1, 6), repeat=2) if sum(pair) <= 1.21])
    best = options[np.argmin(np.abs(y - options @ corrections) @ weights)]
    return np.asarray((dates * best + DOUBT * USUAL_BLEND) / (dates + DOUBT))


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
