"""A look at every column that is about to be left out: would the result be wrong without it?"""

from collections.abc import Callable
from dataclasses import dataclass

from paxcast.data.sales.series import NAMES
from paxcast.files.imports.fields import PRICES
from paxcast.files.imports.mapping import headers, hints
from paxcast.files.imports.mapping.layout import Layout
from paxcast.files.imports.mapping.sample import MOST, Sample, share
from paxcast.files.imports.schemas import Kind
from paxcast.files.imports.values import words
from paxcast.files.imports.wording import quoted

_MOST_STATUSES = 15


@dataclass(frozen=True)
class _Leftover:
    at: int
    layout: Layout
    sample: Sample

    def says(self, pattern: str) -> bool:
        return headers.says(self.layout.header[self.at], pattern)

    def matches(self, pattern: str) -> bool:
        return self.sample.matches(self.at, pattern)

    def reads_as(self, parser: str) -> bool:
        return self.sample.fit(self.at, parser) >= MOST

    def lacks(self, *fields: str) -> bool:
        return self.layout.fields.isdisjoint(fields)

    @property
    def filled(self) -> float:
        return share(self.sample.text(self.at).is_not_null())

    @property
    def variety(self) -> int:
        return self.sample.text(self.at).drop_nulls().n_unique()

    @property
    def is_dates(self) -> bool:
        return self.reads_as("departure_date") and not self.matches(r"^\d{5}(?:\.\d+)?$|^\d{10,}$")

    @property
    def is_cabins(self) -> bool:
        return share(self.sample.distinct_values(self.at, "trip_cabin").is_in(words.CABINS)) >= MOST

    @property
    def is_label(self) -> bool:
        """Whether it holds names that many rows may share."""
        if self.says(hints.DESCRIPTION) or self.filled < 0.5 or not self.matches(r"^.{0,30}\p{L}.{0,30}$"):
            return False
        if any(map(self.reads_as, ["closed", "fare", "seats", "departure_date", "departure_time", "weekdays"])):
            return False
        return self.layout.kind == Kind.SALES or self.variety <= max(3, self.sample.height / 2)

    def follows(self, field: str) -> bool:
        """Whether it holds dates on or after those of `field`, and not just the same."""
        if field not in self.layout.positions or not self.is_dates:
            return False
        own, other = (self.sample.values(at, "departure_date") for at in (self.at, self.layout.positions[field]))
        return share(own >= other) >= MOST and share(own > other) > 1 - MOST

    def ask(self, field: str) -> None:
        examples = ", ".join(self.sample.distinct(self.at).head(3))
        self.layout.ask(
            self.at,
            f"may hold {field}, which would change the result" + f": it has {quoted(examples)}" * bool(examples),
            self.layout.remedy("If it does, say so", self.at, field),
            self.layout.remedy("Or leave it out", self.at),
        )


def review(layout: Layout, sample: Sample) -> None:
    columns, suspected = [_Leftover(at, layout, sample) for at in layout.leftovers], set()
    for column in columns:
        if field := next(filter(None, (test(column) for test in _TESTS[layout.kind])), None):
            column.ask(field)
            suspected.add(field)
    if layout.kind in (Kind.SALES, Kind.BOOKINGS) and (field := _gap_in_series(layout.kind, layout.fields | suspected)):
        for column in columns:
            if column.is_label:
                column.ask(field)


def _gap_in_series(kind: Kind, fields: set[str]) -> str | None:
    """The field that any label might be, since the series is not yet well named without it."""
    missing_ends = [] if "route" in fields else [end for end in ("origin", "destination") if end not in fields]
    if len(missing_ends) == 1:
        return missing_ends[0]
    # Beside a service or a route, the labels of a log describe its bookings. Those of sales can only describe a series.
    if kind == Kind.BOOKINGS and ("service" in fields or not missing_ends):
        return None
    return "service" if "service" not in fields else "route" if missing_ends else None


def _series(column: _Leftover) -> str | None:
    """The field of the series that the column's name or values point to."""
    free = [field for field in NAMES if column.lacks(field, *["route"] * (field in ("origin", "destination")))]
    free += ["route"] * ("origin" in free and "destination" in free)
    if "service" in free and column.says(hints.SERIES["service"]) and column.filled and not column.is_dates:
        return "service"
    splits_rows = _tells_rows_apart(column)
    if not free or not (splits_rows or column.is_label):
        return None
    looks = {
        "service": column.matches(r"^[A-Z][A-Z0-9]{0,2}[ -]?\d{1,4}$") and column.variety < column.sample.height / 2,
        "route": column.matches(r"^[A-Z]{3} ?[-/>–] ?[A-Z]{3}$|->|→"),
        "cabin": column.is_cabins and (column.variety > 1 or column.layout.kind == Kind.SALES),
    }
    likely = (
        field for field, hint in hints.SERIES.items() if field in free and (looks.get(field) or column.says(hint))
    )
    return next(likely, free[0] if splits_rows else None)


def _tells_rows_apart(column: _Leftover) -> bool:
    """Whether rows of sales that would be taken for one observation differ in this column."""
    if column.layout.kind != Kind.SALES or not (column.is_label or column.matches(r"^\d\d?:\d\d")):
        return False
    key = column.layout.series_columns("departure_date", "days_before", "snapshot_date")
    return column.sample.group(*key, column.at).n_unique() > column.sample.group(*key).n_unique()


def _status(column: _Leftover) -> str | None:
    layout, sample = column.layout, column.sample
    if column.lacks("status", "refunded") and column.says(hints.STATUS) and column.filled and not column.is_dates:
        return "status"
    if not column.matches(r"^\D{2,}$") or column.variety > _MOST_STATUSES:  # a lone letter may be anything
        return None
    uncounted = ["refunded", "unsold", *["open", "no-show"] * (layout.kind == Kind.TRIPS)]
    is_uncounted = sample.values(column.at, "status").is_in(uncounted)
    if column.matches("^..$") and not column.reads_as("status"):  # a country or a carrier, by chance like a code
        return None
    if "status" in layout.positions:  # a second one matters where it says more than the first
        is_uncounted &= ~sample.values(layout.positions["status"], "status").is_in(uncounted).fill_null(False)
    if not column.lacks("cancelled_date", "refunded"):
        is_uncounted &= sample.values(column.at, "status") != "refunded"
    return "status" if is_uncounted.any() else None


def _cancellation(column: _Leftover) -> str | None:
    if not column.lacks("cancelled_date", "status", "refunded", "refund_amount"):
        return None
    is_log = column.layout.kind == Kind.BOOKINGS
    if column.says(hints.CANCELLATION):
        if not is_log and column.sample.fit(column.at, "refunded") < 1 and column.reads_as("fare"):
            return "refund_amount"
        return "cancelled_date" if is_log and not column.reads_as("closed") else "refunded"
    is_late = is_log and column.filled < MOST and column.follows("booking_date")
    return "cancelled_date" if is_late and not column.says(hints.OTHER_DATE) else None


def _later_date(column: _Leftover) -> str | None:
    """A column that is only called Date may be that of the sale, beside the departure's under an unknown name."""
    layout = column.layout
    is_vague = layout.is_guess("departure_date") and headers.says(layout.column("departure_date"), hints.ANY_DATE)
    is_later = is_vague and not column.says(hints.OTHER_DATE) and column.follows("departure_date")
    return "departure_date" if is_later else None


def _count(column: _Leftover) -> str | None:
    field = "seats" if column.layout.kind == Kind.BOOKINGS else "capacity"
    is_rest_of_party = column.says(hints.TRAVELLERS) and headers.says(column.layout.column(field), hints.TRAVELLERS)
    if (
        not (column.lacks(field) or is_rest_of_party)
        or not column.matches(r"^-?\d{1,4}\b")
        or not column.reads_as("seats")
    ):
        return None
    numbers = column.sample.values(column.at, "seats")
    if column.says(hints.TRAVELLERS) and not column.says("^adults?$") and field == "seats":
        return field if (numbers > 0).any() else None
    if column.says(hints.COUNT) or is_rest_of_party:
        return field if (numbers != 1).any() else None
    may_count = hints.may_count_seats(column.layout.header[column.at])
    return field if (numbers > 1).any() and column.filled >= 0.5 and may_count else None


def _person(column: _Leftover) -> str | None:
    """A loyalty number under an unknown name, beside an id that does not stay with the person."""
    layout, sample = column.layout, column.sample
    if not layout.is_guess("passenger_id") or not column.says(hints.PERSON) or not column.matches(r"\d{3}"):
        return None
    ids = layout.positions["passenger_id"]
    return None if sample.determines(ids, column.at) and sample.determines(column.at, ids) else "passenger_id"


def _currency(column: _Leftover) -> str | None:
    if not column.lacks("currency") or column.lacks(*PRICES) or not column.matches("^[A-Z]{3}$") or column.variety < 2:
        return None
    return "currency" if all(map(words.currencies_named, column.sample.distinct(column.at))) else None


def _closure(column: _Leftover) -> str | None:
    is_state = column.lacks("closed") and not column.layout.days and column.matches("(?i)^(?:open|closed)$")
    return "closed" if is_state and column.sample.distinct_values(column.at, "closed").any() else None


def _timetable(column: _Leftover) -> str | None:
    is_cancelled = column.sample.distinct_values(column.at, "timetable_status") == "cancelled"
    looks = {
        "last_date": not column.says(hints.OTHER_DATE) and column.follows("departure_date"),
        "weekdays": not column.lacks("last_date")
        and (
            column.reads_as("weekdays")
            or (column.says(hints.WEEKDAYS) and column.filled and not column.says(hints.CARRIER))
        ),
        "cancelled": column.says(hints.CANCELLATION) and column.reads_as("cancelled"),
        "status": column.says(hints.CANCELLATION) or is_cancelled.any(),
        "cabin": column.is_cabins,
    }
    return next((field for field, is_likely in looks.items() if is_likely and column.lacks(field)), None)


_TESTS: dict[Kind, list[Callable[[_Leftover], str | None]]] = {
    Kind.SALES: [_closure, _currency, _series, _later_date],
    Kind.BOOKINGS: [_status, _cancellation, _currency, _series, _count, _later_date],
    Kind.TRIPS: [_status, _cancellation, _person, _currency, _later_date],
    Kind.TIMETABLE: [_timetable, _count],
    Kind.FEATURES: [],
}
