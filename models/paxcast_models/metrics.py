"""Scores of forecasts, as polars aggregations. Each takes columns or their names, and gives a share, not a percentage.

Backtests, training reports, issued forecasts and overrides are all scored by these.
"""

import polars as pl

Column = str | pl.Expr


def wape(actual: Column, forecast: Column) -> pl.Expr:
    """Absolute errors over sales, of the rows that have both figures. Null if those sold nothing."""
    error = _column(forecast) - _column(actual)
    return error.abs().sum() / _sold(actual, error)


def bias(actual: Column, mean: Column) -> pl.Expr:
    """Signed errors over sales: above zero if forecasts ran high.

    Give the forecasts' means, which totals add up. Medians of skewed sales run low even when they are right.
    """
    error = _column(mean) - _column(actual)
    return error.sum() / _sold(actual, error)


def mape(actual: Column, forecast: Column) -> pl.Expr:
    """The mean of absolute error over sales, leaving out the rows that sold nothing."""
    sold = _column(actual)
    return ((_column(forecast) - sold).abs() / sold).filter(sold > 0).mean()


def coverage(actual: Column, low: Column, high: Column) -> pl.Expr:
    """The share of rows inside their interval, ends included."""
    return _column(actual).is_between(_column(low), _column(high)).mean()


def _sold(actual: Column, error: pl.Expr) -> pl.Expr:
    total = _column(actual).filter(error.is_not_null()).sum()
    return pl.when(total > 0).then(total)


def _column(column: Column) -> pl.Expr:
    return pl.col(column) if isinstance(column, str) else column
