"""Whether the service's name tells its departures from those of another carrier, or at another time of day."""

from datetime import time

import polars as pl

from paxcast.files.imports.fields import SERIES
from paxcast.files.imports.mapping import headers, hints
from paxcast.files.imports.mapping.layout import Layout
from paxcast.files.imports.mapping.sample import Sample, share
from paxcast.files.imports.schemas import Kind


def review(layout: Layout, sample: Sample) -> None:
    if layout.kind in (Kind.SALES, Kind.BOOKINGS, Kind.TIMETABLE) and "carrier" not in layout.fields:
        _numbers_need_no_carrier(layout, sample)
    if layout.kind in (Kind.SALES, Kind.BOOKINGS) and "departure_time" not in layout.fields:
        _days_have_one_departure(layout, sample)


def _numbers_need_no_carrier(layout: Layout, sample: Sample) -> None:
    """Another carrier's flight 100 may be in this file, or in the next."""
    if "service" not in layout.positions or not sample.matches(layout.positions["service"], r"^\d+(?:\.0)?$"):
        return
    for at in layout.leftovers:
        if headers.says(layout.header[at], hints.CARRIER) and sample.matches(at, r"\p{L}"):
            layout.ask(
                at,
                "names a carrier, and two carriers' services with one number would be taken for one",
                layout.remedy("To put it before the number, as in BA100, say so", at, "carrier"),
                layout.remedy("If the number alone names a service, leave it out", at),
            )


def _days_have_one_departure(layout: Layout, sample: Sample) -> None:
    """A series leaves once a day, so with no service to name them, the 08:00 and the 17:30 would be one."""
    named = headers.candidates(Kind.TRIPS, {at: layout.header[at] for at in layout.leftovers})
    parsers = {found.position: "departure_time" for found in named.get("departure_time", ()) if not found.vagueness}
    if layout.is_guess("departure_date"):
        parsers[layout.positions["departure_date"]] = "time_in_date"
    has_service = "service" in layout.fields
    for at, parser in parsers.items():
        if not (sample.distinct_values(at, parser) > time()).any():
            continue
        is_date = parser == "time_in_date"
        rows = pl.DataFrame(
            {
                "series": sample.group(*layout.series_columns()),
                "day": sample.values(at, "departure_date")
                if is_date
                else sample.group(*layout.series_columns("departure_date")),
                "time": sample.values(at, parser),
            }
        )
        times = rows.group_by("series", "day").agg(pl.n_unique("time"))["time"]
        leaves_once = share(times > 1) <= 0.5  # a few were retimed
        if leaves_once and (has_service or layout.fields.isdisjoint(SERIES)):
            continue
        if not leaves_once and layout.kind == Kind.BOOKINGS and layout.fields.isdisjoint(["service", "capacity"]):
            continue  # the log of a whole route, which says nothing of any one train
        field = "departure_time" if is_date or has_service else "service"
        layout.ask(
            at,
            "has a time of day, and departures that differ only in that would be taken for one",
            layout.remedy("To name each service by its time, say so", at, field),
            layout.remedy("If each series leaves once a day, say so", at, "departure_date" if is_date else ""),
        )
