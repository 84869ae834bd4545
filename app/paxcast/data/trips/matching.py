"""Which stored trip, if any, each incoming row speaks of.

A trip is identified by its `trip_id`. One without is identified by passenger, date, time, service and route, and by
its occurrence among the rows that share those: identical rows are separate trips, but a second extract that repeats
them adds nothing.
"""

from collections import Counter
from dataclasses import dataclass

import polars as pl

_IDENTITY = ["passenger_id", "departure_date", "departure_time", "service", "origin", "destination"]
_DETAILS = ["fare", "cabin", "discount", "booking_date", "birth_year", "currency"]


@dataclass(frozen=True)
class Outcome:
    """A corrected trip is both dropped and added."""

    dropped: pl.Series  # for each stored trip, whether it goes
    added: pl.DataFrame
    counts: Counter[str]


def reconcile(stored: pl.DataFrame, incoming: pl.DataFrame) -> Outcome:
    """What `incoming` does to the `stored` trips of the passengers concerned. Both are coded frames."""
    columns = stored.columns
    pairs = _pairs(stored.with_row_index("old"), incoming.with_row_index("new"))
    old, new = stored[pairs["old"]], incoming[pairs["new"]]
    revised = pl.DataFrame([new[name].fill_null(old[name]) for name in columns])
    differs = pl.DataFrame([revised[name].ne_missing(old[name]) for name in columns]).max_horizontal()
    refunded = new["refunded"]
    changed = differs & ~refunded
    unmatched = incoming.filter(~pl.row_index().is_in(pairs["new"].implode()) & ~pl.col("refunded")).select(columns)
    dropped = pairs["old"].filter(changed | refunded)
    return Outcome(
        dropped=stored.select(pl.row_index().is_in(dropped.implode())).to_series(),
        added=pl.concat([unmatched, revised.filter(changed)]),
        counts=Counter(
            new=unmatched.height,
            changed=int(changed.sum()),
            unchanged=int((~differs & ~refunded).sum()),
            removed=int(refunded.sum()),
        ),
    )


def _pairs(stored: pl.DataFrame, incoming: pl.DataFrame) -> pl.DataFrame:
    """The row numbers, `old` and `new`, of the stored and incoming rows that are one trip."""
    pairs = [incoming.select("trip_id", "new").join(stored.select("trip_id", "old"), on="trip_id").select("old", "new")]
    stored = stored.filter(pl.col("trip_id").is_null())
    incoming = incoming.filter(pl.col("trip_id").is_null()).join(stored, on=_IDENTITY, how="semi", nulls_equal=True)
    stored = stored.join(incoming, on=_IDENTITY, how="semi", nulls_equal=True)
    # Equal fares pair first, so that the result does not depend on the order of the rows. Refunds take what is left.
    for key in ([*_IDENTITY, "fare"], _IDENTITY):
        if stored.is_empty() or incoming.is_empty():
            break
        old, new = _numbered(stored.sort(_DETAILS), key), _numbered(incoming.sort("refunded", *_DETAILS), key)
        found = new.select(*key, "occurrence", "new").join(old, on=[*key, "occurrence"], nulls_equal=True)
        pairs.append(found.select("old", "new"))
        stored, incoming = stored.join(found, on="old", how="anti"), incoming.join(found, on="new", how="anti")
    return pl.concat(pairs)


def _numbered(trips: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    return trips.with_columns(occurrence=pl.int_range(pl.len()).over(key))
