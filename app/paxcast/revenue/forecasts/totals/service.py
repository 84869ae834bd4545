"""Adding up departures. Forecasts count with their means: medians lie below those, and would add up to too little."""

from dataclasses import fields
from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection

from paxcast.platform.errors import Invalid
from paxcast.revenue.forecasts import context, markets
from paxcast.revenue.forecasts import service as forecasts
from paxcast.revenue.forecasts.summaries import YEAR_AGO
from paxcast.revenue.forecasts.totals import counting
from paxcast.revenue.forecasts.totals.counting import Chosen
from paxcast.revenue.forecasts.totals.schemas import Total, TotalsFilter, TotalsPage, TotalsQuery
from paxcast_models.booking.curves import HISTORY
from paxcast_models.booking.totals import USUAL, Dependence
from paxcast_models.errors import Remedy

_KEYS = {"market": ["origin", "destination"], "day": ["departure_date"]}  # any other grouping is its own key
_PERIODS = {"departure_date": "1d", "month": "1mo"}
_FIGURES = [name for name, field in Total.model_fields.items() if field.is_required()]
_DAY, _GROUP = pl.col("departure_date"), ["group", "period"]


def page(conn: Connection, query: TotalsQuery) -> TotalsPage:
    return TotalsPage(**forecasts.page(conn, query, find(conn, query)))


def find(conn: Connection, wanted: TotalsFilter) -> pl.DataFrame:
    """A row for each group, with the keys that were asked for and the other fields of `Total`."""
    used = context.asked(conn, wanted)
    roster = markets.roster(conn, used.as_of)
    chosen = Chosen(conn, used, roster, roster.matching(wanted))
    keys = list(dict.fromkeys(name for by in wanted.by for name in _KEYS.get(by, [by])))
    names = [name for name in keys if name not in _PERIODS]
    every = next((every for name, every in _PERIODS.items() if name in keys), None)

    # A group is known by the first of its series, whatever the case of the others' names.
    group = pl.col("series_id").first().over(names) if names else pl.lit(0, pl.Int64)
    series = chosen.series().join(roster.keys.select("series_id", group=group), on="series_id")
    first, last = _span(wanted, used.as_of)
    rows = _counted(chosen, first, last, wanted.include_departed).join(series, on="series_id")
    rows = rows.with_columns(period=_period(_DAY, every))
    dependence = Dependence(*series.select(one.name for one in fields(Dependence)).row(0)) if series.height else USUAL
    last_year = _last_year(chosen, series, rows, first, last, every)

    sums = _sums(rows, dependence).join(last_year, on=_GROUP, how="left")
    sums = sums.join(roster.names.select(*names, group="series_id"), on="group", how="left")
    sums = sums.with_columns(
        pl.selectors.float().round(2), departure_date="period", month=pl.col("period").dt.strftime("%Y-%m")
    )
    return sums.select(*keys, *_FIGURES).sort(keys)


def _span(wanted: TotalsFilter, as_of: date) -> tuple[date, date | None]:
    (first, last), oldest = wanted.span(), as_of - timedelta(HISTORY)
    if wanted.include_departed and date.min < first < oldest:
        raise Invalid(
            f"Totals reach back {HISTORY} days, to {oldest}.",
            Remedy("For earlier departures, ask as of an earlier day", "as_of", "YYYY-MM-DD"),
            field="departure_from",
        )
    return max(first, oldest if wanted.include_departed else as_of + timedelta(1)), None if last == date.max else last


def _counted(chosen: Chosen, first: date, last: date | None, include_departed: bool) -> pl.DataFrame:
    parts = [counting.open_departures(chosen, first, last or date.max), counting.implied(chosen, first, last)]
    if include_departed:
        parts.append(counting.departed(chosen, first, last or date.max))
    rows = pl.concat(parts, how="diagonal_relaxed")
    rows = rows.with_columns(lead=(_DAY - chosen.used.as_of).dt.total_days()).with_columns(departed=pl.col("lead") <= 0)
    return rows.with_columns(pl.col("implied").fill_null(False), pl.col("margin", "revenue_margin").fill_null(0))


def _period(day: pl.Expr, every: str | None) -> pl.Expr:
    """The first day of the day's period."""
    return day.dt.truncate(every) if every else pl.lit(date.min)


def _sums(rows: pl.DataFrame, dependence: Dependence) -> pl.DataFrame:
    """The figures of each group and period, but for last year's."""
    dates = rows.group_by(_GROUP).agg(
        left_out=(~pl.col("counted")).sum(), first_departure=_DAY.min(), last_departure=_DAY.max()
    )
    rows, is_departed = rows.filter("counted"), pl.col("departed")
    counts = {
        "departures": pl.len(),
        **{name: pl.col(name).sum() for name in ("without_forecast", "departed", "implied")},
        "sales_in_hand": pl.col("in_hand").sum().cast(pl.Int64),
        "departed_sales": (pl.col("in_hand") * is_departed).sum().cast(pl.Int64),
        "forecast": pl.col("mean").sum(),
        "with_overrides": pl.coalesce("override", "mean").sum(),
    }
    sums = rows.group_by(_GROUP).agg(
        **counts,
        unconstrained_demand=_if_complete("unconstrained_demand"),
        revenue_in_hand=_revenue("revenue_in_hand", "mean"),
        departed_revenue=(pl.col("revenue_in_hand") * is_departed).sum(),
        revenue_forecast=_revenue("revenue_mean", "mean"),
    )
    trains = rows.group_by(*_GROUP, "seats", "departure_date").agg(pl.col("capacity").max())
    capacity = trains.group_by(_GROUP).agg(capacity=_if_complete("capacity").cast(pl.Int64))
    for part in (sums, capacity, _margins(rows.filter(~is_departed), dependence)):
        dates = dates.join(part, on=_GROUP, how="left")

    ends: dict[str, pl.Expr] = {}
    for prefix, departed in {"": "departed_sales", "revenue_": "departed_revenue"}.items():
        mean, margin = pl.col(f"{prefix}forecast"), pl.col(f"{prefix}margin").fill_null(0)
        ends |= {f"{prefix}low": (mean - margin).clip(pl.col(departed)), f"{prefix}high": mean + margin}
    departed_revenue = pl.when(pl.col("revenue_in_hand").is_not_null()).then("departed_revenue")
    return dates.with_columns(pl.col(list(counts)).fill_null(0)).with_columns(**ends, departed_revenue=departed_revenue)


def _margins(rows: pl.DataFrame, dependence: Dependence) -> pl.DataFrame:
    """How far each total's intervals reach."""
    totals, margins = rows.select(_GROUP).unique().with_row_index("total"), ["margin", "revenue_margin"]
    rows = rows.join(totals, on=_GROUP, maintain_order="left").with_columns(series="series_id", day=_DAY.cast(pl.Int64))
    found = dependence.margins(rows["total"].to_numpy(), rows, rows[margins].to_numpy().T)
    return totals.drop("total").hstack(pl.DataFrame(dict(zip(margins, found, strict=True))))


def _if_complete(name: str) -> pl.Expr:
    return pl.when(pl.col(name).null_count() == 0).then(pl.col(name).sum())


def _revenue(name: str, tickets: str) -> pl.Expr:
    """The sum, unless some departure has `tickets` and no revenue."""
    unpriced = pl.col(name).is_null() & (pl.col(tickets) > 0)
    return pl.when((pl.col(name).count() > 0) & (unpriced.sum() == 0)).then(pl.col(name).cast(pl.Float64).sum())


def _last_year(
    chosen: Chosen, series: pl.DataFrame, rows: pl.DataFrame, first: date, last: date | None, every: str | None
) -> pl.DataFrame:
    """For each group and period that last year's stored departures cover, what they sold in the end and by now."""
    back = "year" if every == _PERIODS["month"] else "weeks"
    as_of, past = chosen.used.as_of, chosen.frame("departed")
    last = last or rows.select(_DAY.max()).item() or first
    shifted = past.with_columns(_DAY.dt.offset_by(YEAR_AGO[back]))
    stored_from = (
        past.select(_DAY.min().dt.offset_by(YEAR_AGO[back]) - timedelta(6)).collect().item()
    )  # it may run weekly
    stored_until = pl.lit(as_of).dt.offset_by(YEAR_AGO[back])
    period = pl.col("period")
    period_end = period.dt.offset_by(every) - timedelta(1) if every else pl.lit(last)
    return (
        shifted.filter(_DAY.is_between(first, last), "ran")
        .join(series.lazy().select("series_id", "group"), on="series_id")
        .group_by("group", period=_period(_DAY, every))
        .agg(
            last_year_final=pl.col("sales").cast(pl.Int64).sum(),
            last_year_in_hand=pl.col(f"sales_{back}_ago").cast(pl.Int64).sum(),
            last_year_revenue=_revenue("revenue", "sales"),
            last_year_revenue_in_hand=_revenue(f"revenue_{back}_ago", "sales"),
        )
        .filter(period.clip(first) >= pl.lit(stored_from, pl.Date), period_end.clip(None, last) <= stored_until)
        .collect()
    )
