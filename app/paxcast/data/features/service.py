"""Changing stored feature rows."""

from collections import Counter

import polars as pl
import sqlalchemy as sa

from paxcast.data import erased
from paxcast.data.changes import Change, read_rows
from paxcast.data.features import rows
from paxcast.data.features.tables import feature_rows
from paxcast.data.sales.schemas import Departures
from paxcast.data.trips.packing import buckets
from paxcast.data.validation import FEATURES
from paxcast.platform.errors import Invalid
from paxcast.platform.store import bulk

_KEY = ["passenger_id", "as_of"]


class Writer:
    """Stores one import a part at a time. It `counts` rows as `new`, `changed` or `unchanged`."""

    def __init__(self, conn: sa.Connection, source: str = "") -> None:
        self.change = Change(conn, "features", "import", source)
        self.counts: Counter[str] = Counter()
        self.ignored: Counter[str] = Counter()  # rows, by reason

    def write(self, frame: pl.DataFrame) -> None:
        """Take the fields of `validation.FEATURES`. A row replaces the whole stored one of its passenger and date."""
        given = FEATURES.validate(frame).select(*FEATURES.schema).cast(FEATURES.schema).unique().sort(_KEY)
        if given.select(_KEY).is_duplicated().any():
            raise Invalid("Two feature rows give different values for one passenger and date.")
        allowed = erased.without(self.change.conn, given)
        stored = read_rows(self.change.conn, feature_rows, allowed.select(_KEY))
        differing = allowed.join(stored, on=allowed.columns, how="anti", nulls_equal=True, maintain_order="left")
        self.change.write(feature_rows, differing.with_columns(buckets(differing["passenger_id"])), stored)
        new = allowed.height - stored.height
        self.counts.update(new=new, changed=differing.height - new, unchanged=allowed.height - differing.height)
        self.ignored += {"of erased passengers": given.height - allowed.height}


def merge(conn: sa.Connection, frame: pl.DataFrame, source: str = "") -> Counter[str]:
    writer = Writer(conn, source)
    writer.write(frame)
    return writer.counts


def count_by_day(conn: sa.Connection, wanted: Departures) -> pl.DataFrame:
    """The number of rows that `delete` would remove on each date."""
    return bulk.read(conn, rows.COUNT_BY_DAY.where(rows.is_among(wanted)))


def delete(change: Change, wanted: Departures) -> None:
    for doomed in rows.matching(change.conn, wanted):
        change.remove(feature_rows, doomed.with_columns(buckets(doomed["passenger_id"])))
