"""The overrides that go with the forecasts of a day."""

from datetime import date

import numpy as np
import polars as pl
from sqlalchemy import ColumnElement, Connection, or_, select, true

from paxcast.platform.store import bulk, revisions
from paxcast.platform.store.memory import remember
from paxcast.revenue.forecasts import context
from paxcast.revenue.forecasts.overrides.tables import overrides


def attach(conn: Connection, forecasts: pl.DataFrame, as_of: date) -> pl.DataFrame:
    """Add `override` and `override_reason` to rows with `series_id` and `departure_date`; null where there is none."""
    in_force = read(conn, as_of)
    if not np.isin(in_force["series_id"].to_numpy(), forecasts["series_id"].to_numpy()).any():  # spares a join
        nulls = [None] * forecasts.height
        return forecasts.hstack(
            [pl.Series("override", nulls, pl.Float64), pl.Series("override_reason", nulls, pl.String)]
        )
    in_force = in_force.cast({"series_id": forecasts.schema["series_id"]})
    return forecasts.join(in_force, on=["series_id", "departure_date"], how="left", maintain_order="left")


def read(conn: Connection, as_of: date) -> pl.DataFrame:
    """`series_id`, `departure_date`, `override` and `override_reason` of those in force, at most one a departure."""
    past, row = past_day(conn, as_of), overrides.c

    def load() -> pl.DataFrame:
        figures = select(row.series_id, row.departure_date, row.override, row.reason.label("override_reason"))
        found = bulk.read(conn, figures.where(made(past), standing(past), row.expires_on > as_of).order_by(row.id))
        return found.unique(["series_id", "departure_date"], keep="last", maintain_order=True)

    return remember(conn, ("overrides", past is None), (revisions.stamp(conn, "overrides"), as_of), load)


def past_day(conn: Connection, as_of: date | None) -> date | None:
    """`as_of` if sales have come in since, and None for the present.

    The present goes by what analysts did last, not by dates, since undoing an import can move the latest day back.
    """
    return as_of if as_of and as_of < context.of(conn).as_of else None


def made(past: date | None) -> ColumnElement[bool]:
    return true() if past is None else overrides.c.as_of <= past


def standing(past: date | None) -> ColumnElement[bool]:
    """Neither withdrawn nor replaced."""
    still = overrides.c.withdrawn_at.is_(None)
    return still if past is None else or_(still, overrides.c.withdrawn_as_of > past)
