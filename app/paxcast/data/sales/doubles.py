"""Refusing new series that are stored ones under fewer, more or other names: their tickets would count twice."""

from collections.abc import Iterator, Mapping
from itertools import product

import polars as pl
import sqlalchemy as sa

from paxcast.data.sales import curves, series
from paxcast.data.sales.series import NAMES
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy

# Figures are the same if, within a week, they fall and rise by no more than these shares of the stored ones.
_DAYS_APART, _FALL, _RISE = 7, 0.02, 0.25
_DISTINCT_FIGURES = 5  # fewer could agree by chance
_SERIES_COMPARED = 100  # the busiest of the new ones

_RENAMED_TOGETHER = [("origin", "destination"), ("cabin", "fare_class")]
_PAIR = ["series_id", "stored_id"]
_SOLD, _STORED = pl.col("cumulative_sales"), pl.col("stored_sales")


class Doubles:
    """The new series among an import's `ids`, beside the stored ones that it leaves out.

    Series that come in one import are taken to hold different tickets.
    """

    def __init__(self, conn: sa.Connection, ids: pl.Series) -> None:
        self._conn, stored = conn, series.find(conn)
        self._new = series.find(conn, ids=set(ids) - set(stored["series_id"]))
        self._absent = stored.remove(pl.col("series_id").is_in(ids.implode()))

    def refuse(self, observed: pl.DataFrame) -> None:
        """Raise if `observed` has tickets of a stored departure under new names."""
        if self._new.is_empty() or self._absent.is_empty():
            return
        new, absent = _keys(self._new), _keys(self._absent).rename({"series_id": "stored_id"})
        observed = observed.select(
            pl.col("series_id").cast(pl.Int64),
            "departure_date",
            _SOLD.cast(pl.Int64),
            day=pl.col("departure_date") - pl.duration(days="days_before"),
        ).join(new, on="series_id", how="semi")
        if (nested := self._beside_stored(observed, _nested(new, absent))).height:
            raise self._refusal(nested, "has departures of")

        busiest = observed.group_by("series_id").agg(_SOLD.sum()).top_k(_SERIES_COMPARED, by=[_SOLD, "series_id"])
        renamed = _renamed(new.join(busiest, on="series_id", how="semi"), absent)
        if (same := _with_same_figures(self._beside_stored(observed, renamed))).height:
            raise self._refusal(same, "has the figures of")

    def _beside_stored(self, observed: pl.DataFrame, candidates: Iterator[pl.DataFrame]) -> pl.DataFrame:
        """For each departure that a pair of series shares: the last stored figure, and the new one nearest in time."""
        pairs = pl.concat([pl.DataFrame(schema=dict.fromkeys(_PAIR, pl.Int64)), *candidates])
        shared = pairs.join(observed.select("series_id", "departure_date").unique(), on="series_id")
        if shared.is_empty():
            return shared
        stored = curves.last_observations(self._conn, shared.select("stored_id", "departure_date").unique())
        stored = stored.select("departure_date", "last_observed", stored_id="series_id", stored_sales=_SOLD)
        return (
            shared.join(stored, on=["stored_id", "departure_date"])
            .sort("last_observed")
            .join_asof(
                observed.sort("day"),
                left_on="last_observed",
                right_on="day",
                by=["series_id", "departure_date"],
                strategy="nearest",
                check_sortedness=False,
            )
        )

    def _refusal(self, pairs: pl.DataFrame, relation: str) -> Invalid:
        new_id, stored_id = pairs.select(_PAIR).sort(_PAIR).row(0)
        new = self._new.filter(series_id=new_id).row(0, named=True)
        twins = self._absent.filter(pl.col("series_id").is_in(pairs["stored_id"].implode()))
        stored = twins.filter(series_id=stored_id).row(0, named=True)
        differing = [name for name in NAMES if series.fold(new[name]) != series.fold(stored[name])]
        return Invalid(
            f"The new series “{_label(new)}” {relation} the stored “{_label(stored)}”, with "
            f"{' and '.join(_difference(name, new[name], stored[name]) for name in differing)}, "
            "so the same tickets would count twice.",
            *(_remedy(name, new[name], stored[name], twins[name].n_unique() == 1) for name in differing),
            Remedy("To change the names for good, first delete the stored series", command="delete sales"),
            Remedy("If these are other tickets, import them in one file with the stored series"),
        )


def _keys(names: pl.DataFrame) -> pl.DataFrame:
    return names.select("series_id", *(series.folded(names[name]) for name in NAMES))


def _nested(new: pl.DataFrame, stored: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Pairs in which one series has the names of the other, and more."""
    for (given, ours), (kept, theirs) in product(_by_names_given(new), _by_names_given(stored)):
        if given & kept and (given < kept or kept < given):
            yield ours.join(theirs, on=sorted(given & kept)).select(_PAIR)


def _by_names_given(keys: pl.DataFrame) -> list[tuple[set[str], pl.DataFrame]]:
    groups = keys.group_by((pl.col(name) != "").alias(f"has_{name}") for name in NAMES)
    return [({name for name in NAMES if group[name][0]}, group) for _, group in groups]


def _renamed(new: pl.DataFrame, stored: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Pairs of one service that differ in their route alone, or in their cabin and class alone."""
    for renamed in _RENAMED_TOGETHER:
        yield new.join(stored, on=[name for name in NAMES if name not in renamed]).select(_PAIR)


def _with_same_figures(shared: pl.DataFrame) -> pl.DataFrame:
    """The pairs whose new figures repeat or continue the stored ones, if they hold most of the tickets compared."""
    if shared.is_empty():
        return shared
    days = (pl.col("day") - pl.col("last_observed")).dt.total_days()
    growth = pl.when(days == 0).then(-(_SOLD - _STORED).abs()).otherwise((_SOLD - _STORED) * days.sign())
    pairs = (
        shared.filter(days.abs() <= _DAYS_APART)
        .group_by(_PAIR)
        .agg(
            _SOLD.sum(),
            is_same=(_STORED.n_unique() >= _DISTINCT_FIGURES)
            & (-growth.clip(upper_bound=0).sum() <= _FALL * _STORED.sum())
            & (growth.clip(lower_bound=0).sum() <= _RISE * _STORED.sum()),
        )
    )
    each = pairs.group_by("series_id").agg(_SOLD.max(), pl.col("is_same").any())
    is_most = each.select(2 * _SOLD.filter("is_same").sum() > _SOLD.sum()).item()
    return pairs.filter("is_same", is_most)


def _label(names: Mapping[str, str]) -> str:
    return " ".join(filter(None, (names[name] for name in NAMES)))


def _difference(field: str, new: str, stored: str) -> str:
    return f"{'no' if not new else 'another' if stored else 'an added'} {field.replace('_', ' ')}"


def _remedy(field: str, new: str, stored: str, is_only_one: bool) -> Remedy:
    what = field.replace("_", " ")
    if not stored:
        return Remedy(f"Leave out the column of the {what}", "map", "COLUMN=")
    if not new and is_only_one:
        return Remedy(f"Give every row the stored {what}", "set", f"{field}={stored}")
    if new and field == "cabin":
        return Remedy("Read it as the stored cabin", "cabin", f"{new}={stored}")
    return Remedy(f"Give each row its {what} as it is stored")
