import polars as pl
import pytest

from paxcast_models import metrics

ROWS = pl.DataFrame(
    {"actual": [100, 50, 0, 70], "forecast": [90, 60, 4, None], "low": [80, 55, 0, None], "high": [100, 70, 9, None]}
)


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        (metrics.wape("actual", "forecast"), 24 / 150),
        (metrics.bias("actual", pl.col("forecast")), 4 / 150),
        (metrics.mape("actual", "forecast"), (0.1 + 0.2) / 2),
        (metrics.coverage("actual", "low", "high"), 2 / 3),
    ],
)
def test_a_score_counts_the_rows_that_have_a_forecast(score, expected):
    assert ROWS.select(score).item() == pytest.approx(expected)


@pytest.mark.parametrize("score", [metrics.wape, metrics.bias, metrics.mape])
def test_errors_relative_to_no_sales_are_null(score):
    assert ROWS.filter(actual=0).select(score("actual", "forecast")).item() is None
