"""Giving the series of an import their ids."""

import polars as pl
import sqlalchemy as sa

from paxcast.data.changes import Change, read_rows
from paxcast.data.sales import series, tables
from paxcast.platform.errors import Invalid
from paxcast.platform.store import bulk
from paxcast_models.errors import Remedy

_CABIN, _CLASS = pl.col("cabin"), pl.col("fare_class")


def register(change: Change, names: pl.DataFrame) -> pl.Series:
    """The id of each row of `series.NAMES`. A series without sales takes the spelling that it is given here."""
    conn, keyed = change.conn, names.select(series.NAMES).with_columns(series.keys_of(names))
    # Sorting makes the ids, and the spelling that is kept, independent of the order of the rows.
    spelt = keyed.sort("key", *series.NAMES).unique("key", keep="first", maintain_order=True)
    spelt = spelt.join(_with_sales(conn, spelt["key"]), on="key", how="anti", maintain_order="left")
    unsold = read_rows(conn, tables.series, spelt.select("key"))
    respelt = unsold.select("id", "key", "revision").join(spelt, on="key").join(unsold, on=series.NAMES, how="anti")
    change.write(tables.series, respelt, unsold)
    new = spelt.join(unsold, on="key", how="anti", maintain_order="left")
    bulk.insert(conn, tables.series, new.with_columns(revision=pl.lit(change.revision, pl.Int64)))
    known = read_rows(conn, tables.series, keyed.select("key"))
    return keyed["key"].replace_strict(known["key"], known["id"], return_dtype=pl.Int64).cast(pl.Int64)  # if empty too


def as_stored(conn: sa.Connection, names: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """`names` as the store holds their series, and notes on any difference. No ticket may be in two series.

    A feed whose classes are stored as cabins stays so. The classes of a cabin that is stored whole become that cabin.
    The totals of a cabin that is stored by class are refused.
    """
    names = names.select(series.NAMES)
    is_new = ~series.keys_of(names).is_in(_with_sales(conn, series.keys_of(names))["key"].implode())
    if not is_new.any():
        return names, []
    stored, notes = series.find(conn), []
    whole = series.keys_of(stored.filter(_CLASS == "")).implode()
    by_class = series.keys_of(stored.filter(_CLASS != "").with_columns(fare_class=pl.lit(""))).implode()
    has_class = names["fare_class"] != ""
    if not has_class.any() and (twice := names.filter(is_new & series.keys_of(names).is_in(by_class))).height:
        raise Invalid(
            f"The sales of {' '.join(filter(None, twice.row(0)))} are stored by fare class, and these have no class, "
            "so their tickets would count twice.",
            Remedy("Add the fare classes to the file, or first delete those series", command="delete sales"),
        )

    as_cabins = names.with_columns(cabin=_CLASS, fare_class=pl.lit(""))
    has_no_cabin = is_new & has_class & (names["cabin"] == "")
    if (has_no_cabin & series.keys_of(as_cabins).is_in(whole)).any():
        names = _where(has_no_cabin, as_cabins, names)
        notes.append("The fare classes are read as cabins, because the stored series have them so.")

    cabins = names.with_columns(fare_class=pl.lit(""))
    keys = series.keys_of(cabins)
    if (is_whole := has_class & keys.is_in(whole) & ~keys.is_in(by_class)).any():
        names = _where(is_whole, cabins, names)
        notes.append("The fare classes of cabins that are stored whole are added up.")
    return names, [f"{note} To keep sales by fare class, delete those series and import again." for note in notes]


def _with_sales(conn: sa.Connection, keys: pl.Series) -> pl.DataFrame:
    key = tables.series.c.key
    return bulk.read(conn, sa.select(key).where(bulk.among(conn, keys.to_frame(), key), series.HAS_SALES))


def _where(condition: pl.Series, chosen: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([chosen[name].zip_with(condition, others[name]) for name in others.columns])
