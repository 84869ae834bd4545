"""The interval of a sum of forecasts. Departures go wrong together, so it is wider than independent errors give."""

from dataclasses import astuple, dataclass

import numpy as np
import polars as pl

RECENT_DAYS = 365
WORST_ERROR = 3.0  # in units of a forecast's scale: one wild departure must not decide a correlation
PERIOD = 30  # days: forecasts made this far apart are taken as separate tests
USUAL_PERIODS = 2.0  # how many such tests `USUAL` counts for


@dataclass(frozen=True)
class Dependence:
    """The correlation between the errors of two forecasts made on one day, by what their departures have in common."""

    same_series: float
    same_day: float  # and the same market
    same_market: float
    unrelated: float

    @classmethod
    def fit(cls, examples: pl.DataFrame) -> "Dependence":
        """From the examples that a forecaster is fitted to."""
        recent = examples.filter(~pl.col("is_revenue"), pl.col("origin") > pl.col("origin").max() - RECENT_DAYS)
        scale = pl.col("scale").cast(pl.Float64)
        missed = ((pl.col("actual") - pl.col("guess")) / scale).clip(-WORST_ERROR, WORST_ERROR) * scale
        error = missed - scale * (missed.sum() / scale.sum()).over("lead")
        rows = recent.select("origin", "market", "series", "day", error=error, scale=scale)
        sums = _products(rows, ["origin"], ["error", "scale"]).drop("origin").sum()
        errors, scales = (np.array(sums.select(f"^{name} .*$").row(0)) for name in ("error", "scale"))
        if not errors[0]:
            return USUAL
        found = np.divide(errors[1:], scales[1:], out=np.array(astuple(USUAL)), where=scales[1:] > scales[0] * 1e-6)
        found = np.where(scales[1:] > scales[0] * 1e-6, found * scales[0] / errors[0], found).clip(0, 1)
        periods = np.ptp(rows["origin"].to_numpy()) / PERIOD
        trust = periods / (periods + USUAL_PERIODS)
        return cls(*(trust * found + (1 - trust) * np.array(astuple(USUAL))).round(4).tolist())

    def margins(self, rows: pl.DataFrame, by: list[str], margins: list[str]) -> pl.DataFrame:
        """For each group of `rows`, how far its sum's interval reaches, given how far each row's own does.

        `rows` have the columns `by`, `margins`, and `market`, `series` and `day`.
        """
        weights = dict(zip(_PAIRS, (1, *astuple(self)), strict=True))
        variances = {
            name: pl.sum_horizontal(pl.col(f"{name} {pair}") * weights[pair] for pair in _PAIRS) for name in margins
        }
        return _products(rows, by, margins).select(*by, **{name: one.clip(0).sqrt() for name, one in variances.items()})


USUAL = Dependence(same_series=0.25, same_day=0.25, same_market=0.15, unrelated=0.05)
"""For a history that is too short to tell."""

_PAIRS = ("itself", "same_series", "same_day", "same_market", "unrelated")


def _products(rows: pl.DataFrame, by: list[str], values: list[str]) -> pl.DataFrame:
    """For each group and value, the sum of the products of two rows' values, over each kind of pair in `_PAIRS`."""

    def within(level: str, *keys: str) -> pl.LazyFrame:
        sums = rows.lazy().group_by(*by, *keys, maintain_order=True).agg(pl.col(values).sum())
        return sums.group_by(by, maintain_order=True).agg(pl.col(values).pow(2).sum().name.suffix(f" {level}"))

    found = rows.lazy().group_by(by, maintain_order=True).agg(pl.col(values).pow(2).sum().name.suffix(" row"))
    for level in (
        within("series", "series"),
        within("day", "market", "day"),
        within("market", "market"),
        within("all"),
    ):
        found = found.join(level, on=by, maintain_order="left")
    pairs = {}
    for name in values:
        row, series, day, market, whole = (
            pl.col(f"{name} {level}") for level in ("row", "series", "day", "market", "all")
        )
        sums = row, series - row, day - row, market - series - day + row, whole - market
        pairs |= {f"{name} {pair}": one for pair, one in zip(_PAIRS, sums, strict=True)}
    return found.select(*by, **pairs).collect()
