"""Matching the rows of an import with the services and cabins that are sold or listed, so that none is lost unseen."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

import polars as pl
import sqlalchemy as sa

from paxcast.data.changes import read_rows
from paxcast.data.sales import series
from paxcast.data.timetable import versions
from paxcast.data.timetable.tables import timetable
from paxcast.data.timetable.versions import DEPARTURE
from paxcast.platform.errors import Invalid
from paxcast.platform.store import bulk
from paxcast_models.errors import Remedy

_CABIN = ["service_key", "cabin_key"]
_IS_WHOLE = pl.col("cabin_key") == ""
_MOST_NOTES = 5


def as_stored(conn: sa.Connection, frame: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """`frame` as it is to be merged, and notes on names that match nothing. Rows that must be a slip are refused."""
    rows, known = versions.keyed(frame), _known(conn)
    if known.is_empty():
        return frame, []
    notes = [*_check_services(rows, known), *_check_cabins(rows, known)]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"Other services and cabins that are new: {len(notes) - _MOST_NOTES:,}."]
    return _with_only_cabin(conn, rows, known), notes


def _known(conn: sa.Connection) -> pl.DataFrame:
    """Each service and cabin that is listed or `is_sold`, with its keys."""
    sold = series.find(conn).select("service", "cabin", is_sold=True)
    listed = bulk.read(conn, sa.select(timetable.c.service, timetable.c.cabin).distinct()).with_columns(is_sold=False)
    both = pl.concat([sold, listed])
    both = both.with_columns(service_key=series.folded(both["service"]), cabin_key=series.folded(both["cabin"]))
    return both.unique(_CABIN, keep="first").sort(_CABIN)


def _check_services(rows: pl.DataFrame, known: pl.DataFrame) -> Iterator[str]:
    """Once there are sales, a new service cannot be only cancelled, nor be a known one with other punctuation."""
    spellings = dict(known.select("service_key", "service").iter_rows())
    by_letters = {_letters(key): key for key in spellings}
    new = (
        rows.join(known, on="service_key", how="anti")
        .group_by("service_key")
        .agg(
            pl.col("service").first(),
            has_stops=pl.col("stops").count() > 0,
            is_cancelled=pl.col("status").eq_missing("cancelled").all(),
            is_renumbered=pl.col("continues").count() > 0,
        )
    )
    for key, name, has_stops, is_cancelled, _ in new.remove("is_renumbered").sort("service_key").iter_rows():
        twin = by_letters.get(_letters(key))
        if has_stops and not twin:
            continue
        close = " or ".join(f"“{spellings[each]}”" for each in ([twin] if twin else get_close_matches(key, spellings)))
        advice = f" Did you mean {close}?" if close else ""
        if known["is_sold"].any() and (twin or is_cancelled):
            raise Invalid(
                f"The service “{name}” is neither sold nor listed, so its rows would change nothing.{advice}",
                Remedy("Correct the name or, if the service is new, import its sales first"),
            )
        yield f"The service “{name}” was neither sold nor listed, and is added as a new one.{advice}"


def _check_cabins(rows: pl.DataFrame, known: pl.DataFrame) -> Iterator[str]:
    """A service that has sales can gain a cabin only beside one that it has."""
    matched = set(rows.join(known, on=_CABIN, how="semi")["service_key"])
    new = rows.remove(_IS_WHOLE).unique(_CABIN).join(known, on=_CABIN, how="anti").sort(_CABIN)
    services = known.group_by("service_key").agg(pl.col("is_sold").any(), cabins="cabin")
    new = new.join(services, on="service_key", maintain_order="left")
    for key, name, cabin, is_sold, cabins in new.select("service_key", "service", "cabin", "is_sold", "cabins").rows():
        cause = f"“{name}” has no cabin “{cabin}”: it has {_listed(cabins) or 'no cabins'}."
        if is_sold and key not in matched:
            raise Invalid(
                f"The service {cause}",
                Remedy("Correct the cabin, or leave it empty to mean the whole service"),
                Remedy("If the cabin is new, list it beside the others, or import its sales first"),
            )
        yield f"The service {cause} The rows of “{cabin}” are kept, and apply once it has sales."


def _with_only_cabin(conn: sa.Connection, rows: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Where every cabin has a row of its own, none reads the whole service's capacity. It is then the only cabin's."""
    wholes = rows.filter(_IS_WHOLE, pl.col("capacity").is_not_null(), pl.len().over(DEPARTURE) == 1)
    own = read_rows(conn, timetable, wholes.select(DEPARTURE)).remove(_IS_WHOLE)
    listed = own.group_by(DEPARTURE).agg(count=pl.col("cabin_key").n_unique(), cabins=pl.col("cabin").unique())
    sold = wholes.select(DEPARTURE).join(known.filter("is_sold"), on="service_key")
    unlisted = sold.join(own, on=versions.KEY, how="anti")
    unread = wholes.join(listed, on=DEPARTURE).join(unlisted, on=DEPARTURE, how="anti").sort(DEPARTURE)
    if (several := unread.filter(pl.col("count") > 1)).height:
        name, day, cabins = several.select("service", "departure_date", "cabins").row(0)
        raise Invalid(
            f"“{name}” on {day} has seats for each of {_listed(cabins)}, and this capacity names no cabin.",
            Remedy("Add a column of cabins, or give every row one", "set", f"cabin={min(cabins)}"),
        )
    return rows.update(unread.select(*DEPARTURE, cabin=pl.col("cabins").list.min()), on=DEPARTURE)


def _letters(key: str) -> str:
    """A service's name without spaces, punctuation or the zeros that pad its number."""
    return re.sub(r"[\W_]|(?<!\d)0+(?=\d)", "", key)


def _listed(cabins: list[str]) -> str:
    return " and ".join(f"“{cabin}”" for cabin in sorted(cabins) if cabin)
