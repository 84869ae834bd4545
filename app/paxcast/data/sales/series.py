"""Series: a service, origin, destination and cabin, the same whatever their case or padding."""

import unicodedata
from collections.abc import Iterable

import polars as pl
import sqlalchemy as sa

from paxcast.data.sales import tables
from paxcast.data.sales.schemas import SeriesFilter, StoredSeries
from paxcast.platform.schemas import Page
from paxcast.platform.store import bulk

NAMES = ("service", "origin", "destination", "cabin")
_SEPARATOR = "\t"  # `fold` leaves none in a name


def fold(name: str) -> str:
    """`name` without case, padding or the full-width forms of Chinese keyboards."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def key_of(names: Iterable[str]) -> str:
    return _SEPARATOR.join(map(fold, names))


def find(conn: sa.Connection, wanted: SeriesFilter | None = None, ids: Iterable[int] | None = None) -> pl.DataFrame:
    """The matching series in order of id: `series_id`, the four names, and the `revision` that last changed them."""
    series = tables.series
    select = sa.select(series.c.id.label("series_id"), *(series.c[name] for name in NAMES), series.c.revision)
    if wanted is not None:
        select = select.where(matches(wanted))
    if ids is not None:
        select = select.where(has_id(conn, series.c.id, ids))
    return bulk.read(conn, select.order_by(series.c.id))


def list_series(conn: sa.Connection, wanted: SeriesFilter, page: Page) -> list[StoredSeries]:
    curves, day = tables.curves.c, tables.curves.c.departure_date
    series = sa.select(tables.series).where(matches(wanted)).order_by("key").limit(page.limit).offset(page.offset)
    shown = series.subquery().c
    names = [shown[name] for name in NAMES]
    select = sa.select(
        *names,
        sa.func.count().label("departures"),
        sa.func.min(day).label("first_departure"),
        sa.func.max(day).label("last_departure"),
        sa.func.max(curves.last_observed).label("last_observed"),
    )
    select = select.where(curves.series_id == shown.id).group_by(shown.key, *names).order_by(shown.key)
    return [StoredSeries(**row) for row in conn.execute(select).mappings()]


def matches(wanted: SeriesFilter) -> sa.ColumnElement[bool]:
    """The condition on the `series` table that `wanted` stands for."""
    names = [getattr(wanted, name) for name in NAMES]
    if any(name and "\0" in name for name in names):  # never stored, and PostgreSQL cannot be asked for it
        return sa.false()
    if None not in names:
        return tables.series.c.key == key_of(names)
    # A key has exactly three separators, so no wildcard can reach into a neighbouring name.
    patterns = ["%" if name is None else _literally(fold(name)) for name in names]
    return tables.series.c.key.like(_SEPARATOR.join(patterns), escape="!")


def has_id(conn: sa.Connection, column: sa.Column[int], ids: Iterable[int]) -> sa.ColumnElement[bool]:
    wanted = [int(series_id) for series_id in ids]
    return column.in_(wanted) if len(wanted) < 100 else bulk.among(conn, pl.DataFrame([wanted]), column)


def register(conn: sa.Connection, names: pl.DataFrame) -> pl.Series:
    """The id of each row of four `names`. Series not seen before are stored, so the caller holds the writers' lock."""
    series = tables.series
    keyed = names.with_columns(key=pl.Series([key_of(row) for row in names.iter_rows()], dtype=pl.String))
    select = sa.select(series.c.key, series.c.id).where(bulk.among(conn, keyed.select("key"), series.c.key))
    known = bulk.read(conn, select)
    # Sorting makes the ids, and the spelling that is kept, independent of the order of the rows.
    new = keyed.join(known, on="key", how="anti").sort("key", *NAMES).unique("key", keep="first", maintain_order=True)
    if not new.is_empty():
        bulk.insert(conn, series, new.with_columns(revision=0))
        known = bulk.read(conn, select)
    return keyed["key"].replace_strict(known["key"], known["id"], return_dtype=pl.Int64)


def _literally(text: str) -> str:
    return text.replace("!", "!!").replace("%", "!%").replace("_", "!_")
