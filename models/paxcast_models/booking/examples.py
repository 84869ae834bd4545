"""Past forecasts with their outcomes: what the pooled model and the intervals learn from.

An example is made only from what was known at its origin, so a backtest makes them once and reuses them at each refit.
"""

import zlib
from collections.abc import Sequence

import numpy as np
import polars as pl

from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import HISTORY, Curves
from paxcast_models.booking.features import Features
from paxcast_models.booking.methods import AUTO, estimate
from paxcast_models.booking.pooled import KNOTS
from paxcast_models.booking.sponsors import THIN
from paxcast_models.progress import Progress, silent

FULL_SERIES = 24  # up to this many series, every origin is used; beyond, as many examples as these would give
PLAIN_SERIES = 4  # the same for plain methods, which only need enough to calibrate their intervals
PLAIN_DAYS = 240  # and only from the latest departures
LINEAR, CONTEXT, FINAL = "sign:", "context:", "final:"
_GOLDEN = (5**0.5 - 1) / 2  # its multiples, modulo 1, spread evenly


def make_examples(
    curves: Curves, starts: np.ndarray, methods: Sequence[str], first_fit: int, progress: Progress = silent
) -> pl.DataFrame:
    """Examples from `curves`, which hold whole markets, for fits from `first_fit` on.

    `starts` is the sorted first departure day of every series that gives examples: the more have started, the
    fewer of each one's origins are drawn.

    Columns: series (its id), market (a hash of its name), day, origin, lead, draw (its rank in the sample), is_revenue,
    actual, guess, scale, ceiling, the features, and each plain method's answer (NaN where it was not asked).
    """
    cases = Cases.before(curves, np.flatnonzero(curves.learnable), KNOTS[curves.leads > KNOTS])
    cases = cases.where((_draw(cases, starts) < FULL_SERIES) & (cases.origin > max(first_fit - HISTORY, starts[0])))
    parts = []
    for part in cases.batches():
        progress(0, "Learning from past departures")
        features = Features.of(part)
        parts.append(_rows(features, starts, methods, first_fit))
        if features.earnings:
            parts.append(_rows(features.of_revenue, starts, methods, first_fit))
    return pl.concat(parts)


def _rows(features: Features, starts: np.ndarray, methods: Sequence[str], first_fit: int) -> pl.DataFrame:
    cases, curves = features.cases, features.cases.curves
    draw, actual = _draw(cases, starts), cases.finals(cases.departure) / cases.size
    columns = {
        "series": curves.ids[cases.series],
        "market": _market(cases),
        "day": cases.day,
        "origin": cases.origin,
        "lead": cases.lead,
        "draw": draw,
        "is_revenue": np.full(len(cases), cases.unit is not None),
        "actual": actual,
    }
    columns |= {"guess": features.guess, "scale": features.scale, "ceiling": features.ceiling} | inputs(features)
    asked = (draw < PLAIN_SERIES) & (cases.day > first_fit - PLAIN_DAYS)
    for method in (method for method in methods if method != AUTO):
        finals = columns[FINAL + method] = np.full(len(cases), np.nan)
        finals[asked] = estimate(method, cases.where(asked), features.guess[asked]).final
    usable = cases.observed & ~features.from_finals & ~np.isnan(actual)
    usable &= curves.finished.count(cases.source, cases.origin) >= THIN
    return pl.DataFrame(columns).with_columns(pl.selectors.float().cast(pl.Float32)).filter(usable)


def inputs(features: Features) -> dict[str, np.ndarray]:
    """The features by their names as columns of examples."""
    linear = {LINEAR + name: column for name, column in features.linear.items()}
    return linear | {CONTEXT + name: column for name, column in features.context.items()}


def _draw(cases: Cases, starts: np.ndarray) -> np.ndarray:
    """A number from 0 to the count of series at the origin, decided by the market's name and spread over the days."""
    return np.asarray((_market(cases) / 2**32 + cases.origin * _GOLDEN) % 1 * starts.searchsorted(cases.origin))


def _market(cases: Cases) -> np.ndarray:
    return np.asarray(
        np.array([zlib.crc32(member.market.encode()) for member in cases.curves.members], int)[cases.series]
    )
