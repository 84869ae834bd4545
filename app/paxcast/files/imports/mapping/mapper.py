"""From a table's header and first rows to its layout."""

import re
from collections import Counter

from paxcast.files.imports.fields import DISCOUNTS, FIELDS, PRICES, REQUIRED
from paxcast.files.imports.formats.blocks import Header, HeaderScore
from paxcast.files.imports.mapping import amounts, behaviour, headers, hints, leftovers, rivals, services
from paxcast.files.imports.mapping.layout import Layout
from paxcast.files.imports.mapping.sample import MOST, Sample
from paxcast.files.imports.schemas import Kind, Reading, pairs
from paxcast.files.imports.values import dates
from paxcast.files.imports.wording import listed, quoted
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy

_DEPARTURE_DAY = re.compile("final|(?:发车|起飞|出发)?当[天日]|[dj]")
_COLLECTION_POINT = re.compile(
    r"(?:dcp|rrd|rd|snapshot|checkpoint|reading|point|week|wk|w|采集点)\d{1,3}|dcp(?:no|nbr|index|id)?"
)
_OF_ONE_DAY = ("cumulative_sales", "seats_left", "cumulative_revenue", "closed")
# A field is not looked for once another gives the same fact.
_GIVEN_BY = {
    "route": {"origin", "destination"},
    "snapshot_date": {"days_before"},
    "days_before": {"snapshot_date", "booking_date"},
    "seats_left": {"capacity"},
    "fare": {"party_fare"},
    "party_fare": {"fare"},
    "earlier_spend": {"spend"},
} | {field: set(DISCOUNTS) for field in DISCOUNTS}


class Mapper:
    """Lays out the tables of one import, by the usual names, the values under them and the user's own mapping."""

    def __init__(self, kind: Kind, reading: Reading) -> None:
        self._kind, self._fields, self._reading = kind, FIELDS[kind], reading
        self._constants = {self._field(name): value for name, value in pairs(reading.set)}
        self._chosen: dict[str, str] = {}
        for column, target in (entry.rsplit("=", 1) for entry in reading.map):
            if column.strip() in self._fields and target.strip() and not self._is_target(target.strip()):
                column, target = target, column
            target = target.strip()
            self._chosen[column.strip()] = target if self._is_target(target) else self._field(target)
        self._chosen_names = set(map(headers.plain, self._chosen))

    def score(self, header: Header) -> HeaderScore:
        names = {position: name for position, name in enumerate(header) if not name[:1].isdigit()}
        if not (self._chosen or headers.candidates(self._kind, names) or headers.split_fields(self._kind, names)):
            return 0, 0  # as for nearly every row of data
        layout = self.lay_out(header)
        return len(layout.positions) + len(layout.split_fields) + bool(layout.days), len(layout.used)

    def knows(self, name: str) -> bool:
        is_day = self._kind == Kind.SALES and (headers.lead(name) is not None or dates.is_day(name[:100]))
        return is_day or headers.plain(name) in self._chosen_names or bool(headers.candidates(self._kind, {0: name}))

    def lay_out(self, header: Header, sample: Sample | None = None) -> Layout:
        """With no `sample`, by names alone. Nothing is refused yet."""
        layout = Layout(self._kind, header, constants=self._constants)
        free = {position: name for position, name in enumerate(header) if name}
        self._follow_user(layout, free)
        self._recognise(layout, free, sample)
        if self._kind == Kind.SALES and layout.used and not layout.fields & {"days_before", "snapshot_date"}:
            _find_days(layout, free)
        if self._reading.cabin and "cabin" not in layout.fields and layout.is_guess("fare_class"):
            layout.assign("cabin", layout.positions["fare_class"])  # the user has said which cabin each letter is in
        if sample and not lacking(layout):
            if "departure_date" in layout.positions:
                sample.keep_dated(layout.positions["departure_date"])
            amounts.review(layout, sample)
            behaviour.review(layout, sample, self._reading)
            services.review(layout, sample)
            leftovers.review(layout, sample)
        return layout

    def check(self, layout: Layout, sample: Sample) -> None:
        """Refuse a layout that lacks a field or leaves a question open."""
        header = layout.header
        if dates.is_day(layout.column("departure_date")):
            raise Invalid("The file has no row of column names. Add one above its first row.")
        if absent := [name for name, target in self._chosen.items() if target and not headers.positions(name, header)]:
            raise Invalid(f"The mapping names {listed(absent)}, but the file's columns are {listed(header)}.")
        if layout.constants and not layout.used:
            raise Invalid(f"None of the file's columns would be used: {listed(header)}.")
        if lacking(layout):
            raise _lack(layout, sample)
        layout.refuse_questions()

    def _follow_user(self, layout: Layout, free: dict[int, str]) -> None:
        for column, target in self._chosen.items():
            for position in headers.positions(column, layout.header):
                if target == "cumulative_sales" and _is_day_among_others(position, layout.header):
                    layout.mapped.add(target)  # it vouches for all of a wide table's days
                    continue
                if target != "departure_time":  # a timestamp gives the date too
                    free.pop(position, None)
                if not target:
                    layout.left_out.add(position)
                elif target not in self._fields:
                    free[position] = target
                elif layout.positions.setdefault(target, position) == position:
                    layout.mapped.add(target)
                elif target == "seats":
                    layout.split_fields.setdefault(target, [layout.positions[target]]).append(position)
                else:
                    rivals.ask_which(layout, target, layout.positions[target], position)
        if "seats" in layout.split_fields:
            del layout.positions["seats"]

    def _recognise(self, layout: Layout, free: dict[int, str], sample: Sample | None) -> None:
        candidates, split_fields = headers.candidates(self._kind, free), headers.split_fields(self._kind, free)
        totals = {candidate.position for candidate in candidates.get("ticket_total", ())}
        # A field that is set for every row comes last, to be compared with the file's own column if it has one.
        for field in sorted(self._fields, key=self._constants.__contains__):
            found = [candidate for candidate in candidates.get(field, ()) if candidate.position in free]
            if field == "fare" and layout.fields & {"ticket_number", "ticket_total"}:
                found = [candidate for candidate in found if candidate.position not in totals]
            if field in layout.positions or field in layout.split_fields or _is_needless(field, layout):
                continue
            if field in self._constants:
                found = [candidate for candidate in found if not (candidate.vagueness and field.endswith("_date"))]
            if field in split_fields and all(candidate.vagueness for candidate in found):
                layout.split_fields[field] = split_fields[field]
            elif (position := rivals.choose(field, found, layout, sample)) is not None:
                layout.positions[field] = position
                del free[position]

    def _is_target(self, target: str) -> bool:
        return not target or target in self._fields or (self._kind == Kind.SALES and headers.lead(target) is not None)

    def _field(self, name: str) -> str:
        if name not in self._fields:
            raise Invalid(f"A file of {self._kind} has no field {quoted(name)}, only {', '.join(self._fields)}.")
        return name


def lacking(layout: Layout) -> list[tuple[str, ...]]:
    """The groups of required fields that have no column. A list of refunds needs only ids and statuses."""
    fields = layout.fields
    if "trip_id" in fields and fields & {"status", "refunded"} and "passenger_id" not in fields:
        return []
    return [group for group in REQUIRED[layout.kind] if fields.isdisjoint(group)]


def fitting_kinds(header: Header) -> list[Kind]:
    """The kinds of file whose required fields are all named in `header`, with the one that uses most of it first."""
    layouts = [Mapper(kind, Reading()).lay_out(header) for kind in REQUIRED]
    return [layout.kind for layout in sorted(layouts, key=lambda layout: -len(layout.used)) if not lacking(layout)]


def _is_needless(field: str, layout: Layout) -> bool:
    if field == "currency" and layout.kind != Kind.TRIPS:
        return layout.fields.isdisjoint(PRICES)
    if field == "ticket_total" and "ticket_number" not in layout.fields:
        return "fare" in layout.fields
    return not _GIVEN_BY.get(field, set()).isdisjoint(layout.positions if field == "route" else layout.fields)


def _is_day_among_others(position: int, header: Header) -> bool:
    days = [at for at, name in enumerate(header) if headers.lead(name) is not None or dates.is_day(name[:100])]
    return position in days and len(days) > 1


def _find_days(layout: Layout, free: dict[int, str]) -> None:
    """Find the columns of a wide table: one for each day before departure, or for each snapshot date."""
    snapshots = {position: name for position, name in free.items() if dates.is_day(name[:100])}
    leads = {
        position: str(lead)
        for position, name in free.items()
        if position not in snapshots and (lead := headers.lead(name)) is not None
    }
    if "0" not in leads.values() and leads:
        leads |= {position: "0" for position, name in free.items() if _DEPARTURE_DAY.fullmatch(headers.plain(name))}
    layout.days, layout.day_field = (
        (leads, "days_before") if len(leads) >= len(snapshots) else (snapshots, "snapshot_date")
    )
    for field in _OF_ONE_DAY if layout.days else ():  # beside the days, such as a row's total
        if (position := layout.positions.pop(field, None)) is not None:
            layout.questions.pop(position, None)
    for day, times in Counter(layout.days.values()).items():
        if times > 1:
            first, second, *_ = (position for position, other in layout.days.items() if other == day)
            rivals.ask_which(layout, "the same day", first, second)


def _lack(layout: Layout, sample: Sample) -> Invalid:
    header, groups = layout.header, lacking(layout)
    points = [name for name in header if _COLLECTION_POINT.fullmatch(headers.plain(name))]
    if layout.kind == Kind.SALES and points:
        return Invalid(
            f"{quoted(points[0])} is a position among the data-collection points, not a number of days, and every "
            "carrier has its own.",
            Remedy("Map each such column to its days before departure", "map", "DCP1=D-63"),
            Remedy("Or add a column of days_before or snapshot_date"),
        )
    remedies = [
        Remedy(f"Its columns fit a file of {kind}, so import it as one", command=f"import {kind}")
        for kind in fitting_kinds(header)[:1]
        if kind not in (layout.kind, Kind.TIMETABLE)  # nearly any file has a service and a date
    ]
    if dated := next((field for group in groups for field in group if field.endswith("_date")), None):
        with_dates = [position for position in layout.leftovers if sample.fit(position, dated) >= MOST]
        remedies += [layout.remedy(f"If this column holds {dated}, say so", at, dated) for at in with_dates[:3]]
    if ("passenger_id",) in groups:
        with_ids = [position for position in layout.leftovers if headers.says(header[position], hints.PERSON)]
        remedies[:0] = [
            layout.remedy("If this column names the passenger, say so", at, "passenger_id") for at in with_ids
        ]
    return Invalid(
        f"No column was found for {'; '.join(map(' or '.join, groups))}. The file's columns are {listed(header)}.",
        *remedies,
        Remedy("Name the right column", "map", "COLUMN=FIELD"),
        Remedy("Or give every row one value", "set", "FIELD=VALUE"),
    )
