"""The overrides on record, and how they did against the model."""

from datetime import date

import polars as pl
import sqlalchemy as sa

from paxcast.data.sales import series
from paxcast.data.sales import tables as sales
from paxcast.platform.errors import NotFound
from paxcast.platform.store import bulk
from paxcast.revenue.forecasts import context, finals
from paxcast.revenue.forecasts.overrides import in_force
from paxcast.revenue.forecasts.overrides.schemas import Override, OverrideList, OverrideQuery
from paxcast.revenue.forecasts.overrides.tables import overrides
from paxcast_models import metrics

_OVERRIDE_MISS, _FORECAST_MISS = pl.col("override_error").abs().round(), pl.col("forecast_error").abs().round()
_SCORECARD = {
    "scored": pl.len(),
    "override_closer": _OVERRIDE_MISS.lt(_FORECAST_MISS).sum(),
    "ties": _OVERRIDE_MISS.eq(_FORECAST_MISS).sum(),
    "override_wape": metrics.wape("actual", "override"),
    "forecast_wape": metrics.wape("actual", "forecast"),
}


def list_overrides(conn: sa.Connection, query: OverrideQuery) -> OverrideList:
    row = overrides.c
    conditions = [
        series.matches(query),
        row.departure_date.between(query.departure_from or date.min, query.departure_to or date.max),
        *(row[name] == value for name, value in query.model_dump(include={"series_id", "author"}).items() if value),
    ]
    found = finals.of(conn, _read(conn, *conditions, past=in_force.past_day(conn, query.as_of)))
    actual = pl.when("departed").then("actual")
    found = found.with_columns(
        actual=actual, override_error=pl.col("override") - actual, forecast_error=pl.col("forecast") - actual
    )
    scored = found.filter(state="departed").drop_nulls("forecast_error")
    return OverrideList.model_validate(
        {
            "total": found.height,
            "scorecard": scored.select(**_SCORECARD).row(0, named=True),
            "by_author": scored.group_by("author").agg(**_SCORECARD).sort("author").to_dicts(),
            "results": found.slice(query.offset, query.limit).to_dicts(),
        }
    )


def get(conn: sa.Connection, override_id: int) -> Override:
    """Without its final, which a write transaction cannot wait for."""
    found = _read(conn, overrides.c.id == override_id)
    if found.is_empty():
        raise NotFound(f"There is no override {override_id}.")
    return Override(**found.row(0, named=True), actual=None, override_error=None, forecast_error=None)


def _read(conn: sa.Connection, *conditions: sa.ColumnElement[bool], past: date | None = None) -> pl.DataFrame:
    """Their rows and states, newest first, as they stand or as they stood on a `past` day."""
    as_of = past or context.of(conn).as_of
    names = (sales.series.c[name] for name in series.NAMES)
    select = sa.select(overrides, *names, in_force.standing(past).label("standing")).join_from(overrides, sales.series)
    found = bulk.read(conn, select.where(in_force.made(past), *conditions).order_by(overrides.c.id.desc()))
    ended, departed, last_day = ~pl.col("standing"), pl.col("departure_date") <= as_of, pl.col("expires_on")
    return found.with_columns(
        departed=departed,
        withdrawn_by=pl.when(ended).then("withdrawn_by"),
        state=pl.coalesce(
            pl.when(ended & pl.col("replaced")).then(pl.lit("replaced")),
            pl.when(ended).then(pl.lit("withdrawn")),
            pl.when(departed & (last_day == pl.col("departure_date"))).then(pl.lit("departed")),
            pl.when(last_day <= as_of).then(pl.lit("expired")),
            pl.lit("in_force"),
        ),
    )
