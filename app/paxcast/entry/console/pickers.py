"""Lists from which series are chosen exactly."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
from sqlalchemy import Connection

from paxcast.data.sales import series
from paxcast.data.sales.schemas import SeriesFilter
from paxcast.platform.store import revisions
from paxcast.platform.store.memory import remember

UNNAMED = " "  # a form leaves out what is empty, and padding does not count in a name


@dataclass(frozen=True)
class Picker:
    name: str
    options: dict[str, str]  # labels by value
    chosen: str


def of(conn: Connection, wanted: SeriesFilter) -> list[Picker]:
    """A list for each name in which series differ, of the values that go with what is chosen in the others."""
    known = remember(conn, "series to pick from", revisions.stamp(conn, "sales"), lambda: _with_keys(series.find(conn)))
    chosen = {name: series.fold(value) for name in series.NAMES if (value := getattr(wanted, name)) is not None}
    pickers = []
    for name in series.NAMES:
        if chosen.get(name) or known[f"{name} key"].n_unique() > 1:
            others = (pl.col(f"{other} key") == key for other, key in chosen.items() if other != name)
            values = known.filter(True, *others).select(f"{name} key", name).unique(f"{name} key", keep="first")
            if not any(key for other, key in chosen.items() if other != name):  # a filter needs one real name
                values = values.filter(pl.col(name) != "")
            pickers.append(_picker(name, dict(values.iter_rows()), getattr(wanted, name)))
    return pickers


def exactly(row: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> dict[str, str]:
    """The filters that choose the series of `row`, and no other."""
    names = {name: value for name, value in dict(row).items() if name in series.NAMES}
    return {name: value or UNNAMED for name, value in names.items()} if any(names.values()) else {}


def _picker(name: str, values: dict[str, str], given: str | None) -> Picker:
    if given is not None:
        given = values.setdefault(series.fold(given), given.strip()) or UNNAMED
    in_order = sorted(values.values(), key=lambda value: (len(value) * (name == "service"), value))  # G2 before G11
    return Picker(name, {"": "All"} | {value or UNNAMED: value or "(none)" for value in in_order}, given or "")


def _with_keys(found: pl.DataFrame) -> pl.DataFrame:
    keys = {f"{name} key": pl.Series(map(series.fold, found[name]), dtype=pl.String) for name in series.NAMES}
    return found.with_columns(**keys)
