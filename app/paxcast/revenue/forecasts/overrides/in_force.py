"""The overrides that go with the forecasts of a day."""

from datetime import date

import polars as pl
from sqlalchemy import Connection, select

from paxcast.platform.store import bulk, revisions
from paxcast.platform.store.memory import remember
from paxcast.revenue.forecasts.overrides.tables import overrides

_NONE = [pl.lit(None, pl.Float64).alias("override"), pl.lit(None, pl.String).alias("override_reason")]


def attach(conn: Connection, forecasts: pl.DataFrame, as_of: date) -> pl.DataFrame:
    """Add `override` and `override_reason` to rows with `series_id` and `departure_date`; null where there is none."""
    standing = remember(conn, "overrides", (revisions.stamp(conn, "overrides"), as_of), lambda: _read(conn, as_of))
    if standing.is_empty():
        return forecasts.with_columns(_NONE)
    standing = standing.cast({"series_id": forecasts.schema["series_id"]})
    return forecasts.join(standing, on=["series_id", "departure_date"], how="left", maintain_order="left")


def _read(conn: Connection, as_of: date) -> pl.DataFrame:
    row = overrides.c
    figures = select(row.series_id, row.departure_date, row.override, row.reason.label("override_reason"))
    return bulk.read(conn, figures.where(row.withdrawn_at.is_(None), row.as_of <= as_of, row.expires_on > as_of))
