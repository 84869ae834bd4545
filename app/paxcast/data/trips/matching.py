"""Which stored trip, if any, each incoming row speaks of.

Rows with the same `trip_id` are one trip. Otherwise a row and a trip of the same passenger and day are one if they
agree wherever both have a value, so that an extract with more or fewer columns holds the same trips. Each trip pairs
with one row at most: identical rows in one file are separate trips, but an extract that repeats them adds nothing.
"""

from collections.abc import Iterator
from itertools import product

import polars as pl

DAY = ["passenger_id", "departure_date"]
_PURCHASE = ["fare", "booking_date"]
_COMPARED = ["trip_id", "ticket_number", "departure_time", "service", "origin", "destination", *_PURCHASE]
_DECISIVE = {"ticket_number", "departure_time"}  # if one of these agrees, a purchase that differs is being corrected
_DETAILS = ["cabin", "discount", "birth_year", "currency"]

_Pattern = tuple[bool, ...]  # whether it is refunded, and whether it has each of `_COMPARED`


def pairs(stored: pl.DataFrame, incoming: pl.DataFrame) -> pl.DataFrame:
    """The row numbers, `old` and `new`, of the rows that are one trip. Both frames are coded, and have `refunded`."""
    stored, incoming = stored.with_row_index("old"), incoming.with_row_index("new")
    by_id = incoming.select("trip_id", "new").join(stored.select("trip_id", "old"), on="trip_id").select("old", "new")
    stored, incoming = stored.join(by_id, on="old", how="anti"), incoming.join(by_id, on="new", how="anti")
    olds, news = _by_pattern(stored.join(incoming, DAY, "semi")), _by_pattern(incoming.join(stored, DAY, "semi"))
    found = [by_id]
    for old, new, key in _attempts(list(olds), list(news)):
        if olds[old].height and news[new].height:
            paired = _numbered(olds[old], key, "old").join(_numbered(news[new], key, "new"), on=[*key, "occurrence"])
            olds[old], news[new] = olds[old].join(paired, "old", "anti"), news[new].join(paired, "new", "anti")
            found.append(paired.select("old", "new"))
    return pl.concat(found)


def _by_pattern(trips: pl.DataFrame) -> dict[_Pattern, pl.DataFrame]:
    time = pl.col("departure_time")
    trips = trips.with_columns(pl.when(time > 0).then(time))  # a plain date is often written as midnight
    return dict(iter(trips.group_by("refunded", pl.col(_COMPARED).is_not_null().name.prefix("has_"))))


def _attempts(olds: list[_Pattern], news: list[_Pattern]) -> Iterator[tuple[_Pattern, _Pattern, list[str]]]:
    """Pairs of patterns with the columns on which to join them, the surest first."""
    attempts = []
    for old, new in product(olds, news):
        shared = [name for name, *has in zip(_COMPARED, old[1:], new[1:], strict=True) if all(has)]
        if "trip_id" in shared:
            continue
        rank = (-len(shared), old[0] != new[0], old != new)
        attempts.append((0, rank, old, new, shared))
        # After a refund, another fare for the same departure is a new purchase, unless it is the same ticket.
        is_rebought = old[0] and not new[0] and "ticket_number" not in shared
        if _DECISIVE.intersection(shared) and not is_rebought:
            for corrected in set(_PURCHASE).intersection(shared):
                attempts.append((1, rank, old, new, [name for name in shared if name != corrected]))
    return ((old, new, [*DAY, *shared]) for _, _, old, new, shared in sorted(attempts))


def _numbered(trips: pl.DataFrame, key: list[str], row: str) -> pl.DataFrame:
    """Rows that share `key` are numbered by their other values, so that the order of a file makes no difference."""
    has_rivals = trips.select(key).hash_rows().is_duplicated()
    rivals = trips.filter(has_rivals).sort(*_COMPARED, *_DETAILS)
    numbered = rivals.select(*key, row, occurrence=pl.int_range(pl.len()).over(key))
    return pl.concat([numbered, trips.filter(~has_rivals).select(*key, row, occurrence=pl.lit(0, pl.Int64))])
