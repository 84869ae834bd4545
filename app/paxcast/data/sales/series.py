"""Series: a service, origin, destination, cabin and fare class, the same whatever their case or padding."""

import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

import polars as pl
import sqlalchemy as sa

from paxcast.data.sales import tables
from paxcast.data.sales.schemas import SeriesFilter, StoredSeries
from paxcast.platform.errors import NotFound
from paxcast.platform.schemas import Page
from paxcast.platform.store import bulk

TRIP_NAMES = ("service", "origin", "destination", "cabin")
NAMES = (*TRIP_NAMES, "fare_class")
_SEPARATOR = "\t"  # `fold` leaves none in a name

HAS_SALES = sa.exists().where(tables.curves.c.series_id == tables.series.c.id).correlate(tables.series)


def fold(name: str) -> str:
    """`name` without case, padding or the full-width forms of Chinese keyboards."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def key_of(names: Iterable[str]) -> str:
    return _SEPARATOR.join(map(fold, names))


def folded(names: pl.Series) -> pl.Series:
    """`fold` for a column. Each distinct name is folded once."""
    names = names.cast(pl.String)
    distinct = names.drop_nulls().unique()
    return names.replace(distinct, pl.Series([fold(name) for name in distinct], dtype=pl.String))


def keys_of(names: pl.DataFrame) -> pl.Series:
    """`key_of` each row's `NAMES`."""
    return pl.select(key=pl.concat_str([folded(names[name]) for name in NAMES], separator=_SEPARATOR)).to_series()


def find(
    conn: sa.Connection,
    wanted: SeriesFilter | None = None,
    ids: Iterable[int] | None = None,
    *,
    with_sales: bool = True,
) -> pl.DataFrame:
    """The matching series in order of id: `series_id`, the `NAMES`, and the `revision` that last changed them.

    Unless only those `with_sales` are asked for, they include the deleted and those known from the timetable alone.
    Series that are asked for by id are always given.
    """
    series = tables.series
    select = sa.select(series.c.id.label("series_id"), *(series.c[name] for name in NAMES), series.c.revision)
    if wanted is not None:
        select = select.where(matches(wanted))
    if ids is not None:
        select = select.where(has_id(conn, series.c.id, ids))
    elif with_sales:
        select = select.where(HAS_SALES)
    return bulk.read(conn, select.order_by(series.c.id))


def no_such(known: pl.DataFrame, wanted: SeriesFilter) -> NotFound:
    """The error for names that match none of the `known` series. It points at the first name that fails."""
    asked = []
    for field, name in wanted.given_names.items():
        asked.append(f"{field.replace('_', ' ')} “{name}”")
        keys = folded(known[field])
        if fold(name) not in keys:
            spellings = dict(zip(keys, known[field], strict=True))
            close = " or ".join(f"“{spellings[key]}”" for key in get_close_matches(fold(name), spellings, cutoff=0.5))
            advice = f" Did you mean {close}?" if close else ""
            return NotFound(f"There is no such series: none has {' and '.join(asked)}.{advice}", field=field)
        known = known.filter(keys == fold(name))
    return NotFound("There is no such series.")


def list_series(conn: sa.Connection, wanted: SeriesFilter, page: Page) -> list[StoredSeries]:
    curves, day = tables.curves.c, tables.curves.c.departure_date
    series = sa.select(tables.series).where(matches(wanted), HAS_SALES).order_by("key")
    shown = series.limit(page.limit).offset(page.offset).subquery().c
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
    # A key has exactly four separators, so no wildcard can reach into a neighbouring name.
    patterns = ["%" if name is None else _literally(fold(name)) for name in names]
    return tables.series.c.key.like(_SEPARATOR.join(patterns), escape="!")


def has_id(conn: sa.Connection, column: sa.Column[int], ids: Iterable[int]) -> sa.ColumnElement[bool]:
    wanted = [int(series_id) for series_id in ids]
    return column.in_(wanted) if len(wanted) < 100 else bulk.among(conn, pl.DataFrame([wanted]), column)


def touch(conn: sa.Connection, ids: Iterable[int], revision: int) -> None:
    """Outdate what was worked out from these series."""
    conn.execute(tables.series.update().where(has_id(conn, tables.series.c.id, ids)).values(revision=revision))


def _literally(text: str) -> str:
    return text.replace("!", "!!").replace("%", "!%").replace("_", "!_")
