"""Making, withdrawing and scoring overrides."""

import numpy as np
import polars as pl
import sqlalchemy as sa

from paxcast.data.sales import curves, series
from paxcast.data.sales import tables as sales
from paxcast.platform import audit, clock
from paxcast.platform.errors import Conflict, Invalid, NotFound
from paxcast.platform.store import bulk, revisions
from paxcast.platform.store.database import Database
from paxcast.revenue.forecasts import context as basis
from paxcast.revenue.forecasts import service as forecasts
from paxcast.revenue.forecasts.overrides.schemas import NewOverride, Override, OverrideList, OverrideQuery, Scorecard
from paxcast.revenue.forecasts.overrides.tables import overrides
from paxcast.revenue.forecasts.schemas import ForecastFilter
from paxcast_models import metrics


def create(db: Database, request: NewOverride) -> Override:
    """Put an analyst's figure beside the model's, in place of any earlier one for that departure."""
    with db.read() as conn:
        row = _new_row(conn, request)
    with db.write() as conn:
        revisions.bump(conn, "overrides")  # first, so that a departure never has two
        standing = {"series_id": row["series_id"], "departure_date": request.departure_date, "withdrawn_at": None}
        conn.execute(overrides.update().filter_by(**standing).values(withdrawn_at=clock.now()))
        made = conn.execute(overrides.insert().values(row).returning(overrides.c.id)).scalar_one()
        return _get(conn, made)


def withdraw(conn: sa.Connection, override_id: int) -> Override:
    revisions.bump(conn, "overrides")
    if _get(conn, override_id).state == "departed":
        raise Conflict("The departure has left, so this override stays on record to be scored.")
    conn.execute(overrides.update().filter_by(id=override_id, withdrawn_at=None).values(withdrawn_at=clock.now()))
    return _get(conn, override_id)


def list_overrides(conn: sa.Connection, query: OverrideQuery) -> OverrideList:
    conditions = [series.matches(query)]
    if query.series_id is not None:
        conditions.append(overrides.c.series_id == query.series_id)
    if query.departure_from:
        conditions.append(overrides.c.departure_date >= query.departure_from)
    if query.departure_to:
        conditions.append(overrides.c.departure_date <= query.departure_to)
    found = _read(conn, *conditions)
    results = [Override(**row) for row in found.slice(query.offset, query.limit).to_dicts()]
    return OverrideList(total=found.height, scorecard=_scorecard(found), results=results)


def _new_row(conn: sa.Connection, request: NewOverride) -> dict[str, object]:
    departure = request.model_dump(include={*series.NAMES, "series_id", "departure_date"})
    found, as_of = forecasts.find(conn, ForecastFilter(**departure)), basis.of(conn).as_of
    if found.is_empty():
        raise NotFound("No such departure is on sale.")
    if found.height > 1:
        raise Invalid(f"{found.height:,} series match. Name the service, origin, destination and cabin of one.")
    expires_on = min(request.expires_on or request.departure_date, request.departure_date)
    if expires_on <= as_of:
        raise Invalid(f"expires_on must be after {as_of}, the latest day with sales.")
    return {
        **request.model_dump(include={"departure_date", "override", "reason"}),
        **found.select("series_id", "forecast").row(0, named=True),
        "expires_on": expires_on,
        "as_of": as_of,
        "author": audit.actor.get(),
        "created_at": clock.now(),
    }


def _get(conn: sa.Connection, override_id: int) -> Override:
    found = _read(conn, overrides.c.id == override_id)
    if found.is_empty():
        raise NotFound(f"There is no override {override_id}.")
    return Override(**found.row(0, named=True))


def _read(conn: sa.Connection, *conditions: sa.ColumnElement[bool]) -> pl.DataFrame:
    """The fields of `Override`, newest first."""
    curve, as_of = sales.curves.c, basis.of(conn).as_of
    its_curve = sa.and_(curve.series_id == overrides.c.series_id, curve.departure_date == overrides.c.departure_date)
    final_cell = sa.func.substr(curve.sales, 1, curves.CELL.itemsize, type_=sa.LargeBinary).label("actual")
    select = sa.select(overrides, *(sales.series.c[name] for name in series.NAMES), final_cell)
    select = select.select_from(overrides.join(sales.series).outerjoin(sales.curves, its_curve))
    found = bulk.read(conn, select.where(*conditions).order_by(overrides.c.id.desc()))
    finals = pl.lit(np.ravel(curves.unpack(found["actual"].to_list(), 1))).replace(curves.UNKNOWN, None)
    departed = pl.col("departure_date") <= as_of
    return found.with_columns(actual=pl.when(departed).then(finals)).with_columns(
        override_error=pl.col("override") - pl.col("actual"),
        forecast_error=pl.col("forecast") - pl.col("actual"),
        state=pl.coalesce(
            pl.when(pl.col("withdrawn_at").is_not_null()).then(pl.lit("withdrawn")),
            pl.when(departed).then(pl.lit("departed")),
            pl.when(pl.col("expires_on") <= as_of).then(pl.lit("expired")),
            pl.lit("in_force"),
        ),
    )


def _scorecard(found: pl.DataFrame) -> Scorecard:
    scored = found.filter(state="departed").drop_nulls("forecast_error")
    figures = scored.select(
        scored=pl.len(),
        override_closer=(pl.col("override_error").abs() < pl.col("forecast_error").abs()).sum(),
        override_wape=metrics.wape("actual", "override"),
        forecast_wape=metrics.wape("actual", "forecast"),
    )
    return Scorecard(**figures.row(0, named=True))
