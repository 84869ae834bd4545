"""Intervals of sums, against errors whose correlations are known."""

import numpy as np
import polars as pl
import pytest

from paxcast_models.booking import totals
from paxcast_models.booking.totals import USUAL, Dependence


def test_a_margin_is_that_of_the_whole_covariance_matrix():
    rng = np.random.default_rng(0)
    series, day = np.repeat(np.arange(6), 5), np.tile(np.arange(1, 6), 6)
    market, total, own = series // 2, day // 4, rng.uniform(1, 9, 30)
    same = [values[:, None] == values for values in (series, market * 10 + day, market)]
    exposure = (day / totals.REFERENCE_LEAD) ** totals.LEAD_POWER
    correlation = np.select(same, [0.4, 0.3, 0.2], 0.1) * np.outer(exposure, exposure)
    np.fill_diagonal(correlation, 1)
    expected = [np.sqrt((own * (total == n)) @ correlation @ (own * (total == n))) for n in (0, 1)]
    rows = pl.DataFrame({"series": series, "market": market, "day": day, "lead": day})
    assert Dependence(0.4, 0.3, 0.2, 0.1).margins(total, rows, own[None])[0] == pytest.approx(expected)


def examples(days, shared_by_series):
    rng = np.random.default_rng(1)
    origin, series, lead = (values.ravel() for values in np.meshgrid(np.arange(days), np.arange(8), [27, 28, 29]))
    level = rng.normal(size=(days, 8))[origin, series]
    error = np.sqrt(shared_by_series) * level + np.sqrt(1 - shared_by_series) * rng.normal(size=len(origin))
    columns = {"origin": origin, "series": series, "market": series // 4, "lead": lead, "day": origin + lead}
    return pl.DataFrame(columns | {"actual": 100 + error, "guess": 100.0, "scale": 1.0, "is_revenue": False})


def test_fitting_finds_what_errors_have_in_common():
    together, apart = Dependence.fit(examples(365, 0.6)), Dependence.fit(examples(365, 0))
    assert together.same_series == pytest.approx(0.6 * totals.NEARER_DAYS, abs=0.1)
    assert max(together.same_market, apart.same_series, apart.unrelated) < 0.04


def test_a_short_history_keeps_the_usual_correlations():
    assert Dependence.fit(examples(1, 0)) == Dependence.fit(examples(1, 0).clear()) == USUAL
