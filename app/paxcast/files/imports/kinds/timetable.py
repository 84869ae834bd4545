"""Timetables: a row for a service on one date, or on the weekdays of a range of dates."""

from collections import Counter

import polars as pl
from sqlalchemy import Connection

from paxcast.data.sales.series import fold
from paxcast.data.timetable import matching, service
from paxcast.data.validation import TIMETABLE
from paxcast.files.imports import limits, preview
from paxcast.files.imports.batch import Batch
from paxcast.files.imports.kinds.importer import Importer
from paxcast.files.imports.schemas import Kind
from paxcast_models.progress import Progress

_FIRST, _LAST = pl.col("departure_date"), pl.col("last_date")
_FACTS = ["stops", "capacity", "status", "continues", "frat5"]
_KEY = ["name", "departure_date"]


class Timetable(Importer):
    kind = Kind.TIMETABLE

    def _read(self, rows: Batch) -> pl.DataFrame:
        rows.read_service()
        for field in (*TIMETABLE.schema, "last_date", "weekdays", "cancelled"):
            if field != "service":
                rows.read(field, "timetable_status" if field == "status" else field)
        flagged = pl.col("cancelled").replace_strict({True: "cancelled", False: "scheduled"}, default=None)
        status = pl.when("cancelled").then(flagged).otherwise(pl.coalesce("status", flagged))
        rows.frame = rows.frame.with_columns(status=status)
        for field in TIMETABLE.required:
            rows.require(field)
        rows.validate(TIMETABLE)
        rows.reject(_LAST < _FIRST, "last_date", "is before the first date")
        rows.reject(
            (_LAST - _FIRST).dt.total_days() > limits.RANGE_DAYS,
            "last_date",
            f"ends a range of more than {limits.RANGE_DAYS:,} days",
        )
        is_other_day = ~pl.col("weekdays").str.contains(_FIRST.dt.weekday().cast(pl.String))
        is_several_days = pl.col("weekdays").str.len_bytes() > 1
        rows.reject(
            _LAST.is_null() & (is_other_day | is_several_days), "weekdays", "needs a range of dates, with a last_date"
        )
        return rows.finish().select(*TIMETABLE.schema, _LAST.fill_null(_FIRST), "weekdays", "row")

    def store(self, conn: Connection, source: str, progress: Progress) -> Counter[str]:
        departures = self.frame()
        self._show(departures)
        if self.preview:
            preview.add_series(self.preview, departures.select("service", "cabin").unique())
        departures, notes = matching.as_stored(conn, departures)
        self._findings.notes += notes
        return service.merge(conn, departures, source)

    def frame(self) -> pl.DataFrame:
        """A row for each service, cabin and date. Where rows overlap, the one with fewer dates has the last word."""
        if not self._spool.rows:
            return TIMETABLE.schema.to_frame()
        ranges = pl.concat(self._spool)
        days = ranges.select(((_LAST - _FIRST).dt.total_days() + 1).sum()).item()
        limits.check(days, limits.TIMETABLE_DAYS, "dates in a timetable")
        name = pl.concat_str("service", pl.col("cabin").fill_null(""), separator="\n")
        spellings = ranges.select(name.unique()).to_series()
        dated = (
            ranges.with_columns(name=name.replace(spellings, [_key(both) for both in spellings]))
            .with_columns(departure_date=pl.date_ranges(_FIRST, _LAST))
            .explode("departure_date")
            .filter(pl.col("weekdays").str.contains(_FIRST.dt.weekday().cast(pl.String)).fill_null(True))
            .with_columns(dates=pl.len().over("row"))
        )
        shortest = pl.col("service", "cabin").sort_by(name.str.len_bytes(), maintain_order=True).first()
        dated = dated.with_columns(shortest.over("name"))
        self._findings.ignore(ranges.height - dated["row"].n_unique(), "ranges with none of their weekdays")
        dated = self._deduplicated(dated, [*_KEY, "dates"], _FACTS, "service, cabin and date")
        self._findings.refuse_faults()
        merged = dated.sort("dates").group_by(_KEY).agg(pl.col("service", "cabin", *_FACTS).drop_nulls().first())
        return merged.sort(_KEY).select(*TIMETABLE.schema)


def _key(names: str) -> str:
    """A service and cabin, whatever their case or a stray full stop."""
    return "\n".join(fold(name).rstrip(".") for name in names.split("\n"))
