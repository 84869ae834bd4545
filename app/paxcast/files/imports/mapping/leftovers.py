"""A look at every column that is about to be left out: would the result be wrong without it?"""

from collections.abc import Callable
from dataclasses import dataclass

from paxcast.files.imports.mapping import headers
from paxcast.files.imports.mapping.layout import Layout
from paxcast.files.imports.mapping.sample import MOST, Sample, share
from paxcast.files.imports.schemas import Kind, Reading
from paxcast.files.imports.values import words

_SERIES = ("service", "origin", "destination", "cabin", "fare_class")

# Patterns for the words of a column's name.
_CANCELLATION = (
    r"^(?!.*(?:able|fee|policy|penalty|rule|reason|previous|费))"
    r".*(?:cancel|cxl|refund|void|annul|storn|退票|取消|售退)"
)
_STATUS = (
    r"^(?!.*(?:tier|member|loyal|elite|marital|date|time|会员))"
    r".*(?:status|\bsts\b|statut|transaction ?type|状态|交易类型)"
)
_PERSON = (
    r"^(?!.*(?:name|tier|level|type|status|credit|pay)).*(?:loyal|member|\bff[pn]?\b|frequent|fqtv|bonus|会员|常旅客)"
)
_COUNT = r"adults|party|demand|\bqty\b|quantity|volume|count\b|\bcnt\b|\bsold\b|^cum|人数|张数|售票量|销量"
_SERIES_WORDS = {
    "service": r"\b(?:train|flight|flt|line|linie|ligne|service|zug)"
    r"(?: ?(?:no|nr|nbr|num|id|code|ref|key|name)|$)|车次|航班号|线路",
    "route": r"\b(?:route|direction|richtung|corridor|sens)\b|方向",
    "destination": r"\b(?:dest|arr|alight|to\b|ziel|ankunft)|到",
    "origin": r"\b(?:orig|board|from\b|dep\w* (?:st|air|port|city)|start)|发站",
    "cabin": r"\b(?:cabin|class|klasse|classe)\b|舱|席",
}
# Names of columns that describe a row, whatever their values look like.
_DESCRIPTION = (
    r"\b(?:notes?|remarks?|comments?|memo|text|desc\w*|bemerkung\w*|kommentar|source|system|file|batch|user|analyst|by"
    r"|currency|ccy|unit|weekday|dow|day|month|week|year|quarter|season|holiday|event|weather|aircraft|equipment|fleet"
    r"|channel|agen\w+|pay\w+|country|nationality|gender|sex|title|meal|room|e ?mail|phone|ref|reference|pnr|locator"
    r"|status|reason|(?:pax|passenger|customer|first|last|full) (?:name|type))\b"
    r"|^(?:name|surname)$|备注|说明|来源|渠道|姓名|性别|星期|机型"
)
_OTHER_NUMBER = (
    r"\b(?:id|key|no|nr|nbr|num|number|code|seq|index|row|unnamed|age|birth|born|seat|coach|car|platform|gate|zip|km"
    r"|miles|distance|duration|minutes|hour|time|days|lead|nights|price|fare|amount|amt|paid|revenue|cost|tax\w*|fees?"
    r"|rate|adr|discount|percent|points|bags?|weight|previous|changes|requests|tier|level|coupon|leg|version|eur|usd)\b"
    r"|号|年龄|价|金额|里程"
)


@dataclass(frozen=True)
class _Leftover:
    at: int
    layout: Layout
    sample: Sample

    def says(self, pattern: str) -> bool:
        return headers.says(self.layout.header[self.at], pattern)

    def reads_as(self, parser: str) -> bool:
        return self.sample.fit(self.at, parser) >= MOST

    def lacks(self, *fields: str) -> bool:
        return self.layout.fields.isdisjoint(fields)

    @property
    def is_dates(self) -> bool:
        return self.reads_as("departure_date") and not self.sample.matches(self.at, r"^\d{5}(?:\.\d+)?$|^\d{10,}$")

    def is_on_or_after(self, field: str) -> bool:
        """Whether it holds dates that follow those of `field`, and are not just the same."""
        if field not in self.layout.positions or not self.is_dates:
            return False
        own, other = (self.sample.values(at, "departure_date") for at in (self.at, self.layout.positions[field]))
        return share(own >= other) >= MOST and share(own > other) > 1 - MOST


def review(layout: Layout, sample: Sample, _: Reading) -> None:
    for at in layout.leftovers:
        column = _Leftover(at, layout, sample)
        if field := next(filter(None, (test(column) for test in _TESTS[layout.kind])), None):
            examples = ", ".join(sample.distinct(at).head(3).str.replace_all(r"[“”\p{C}]", " ").str.head(30))
            layout.ask(
                at,
                f"may hold {field}, which would change the result" + f": it has “{examples}”" * bool(examples),
                layout.remedy("If it does, say so", at, field),
                layout.remedy("Or leave it out", at),
            )


def _status(column: _Leftover) -> str | None:
    if column.lacks("status") and column.says(_STATUS) and not column.is_dates:
        return "status" if column.sample.distinct(column.at).len() and column.lacks("refunded") else None
    if not column.sample.matches(column.at, r"^(?:\D{2,}|\p{Han})$"):  # a lone letter may be anything
        return None
    meanings = column.sample.distinct_values(column.at, "status")
    if meanings.count() < len(meanings) / 2 or not meanings.is_in(["refunded", "unsold"]).any():
        return None
    if "status" in column.layout.positions:  # a second one matters where it says more than the first
        first, second = (column.sample.values(at, "status") for at in (column.layout.positions["status"], column.at))
        return "status" if ((second == "refunded") & (first != "refunded")).any() else None
    return "status" if column.lacks("cancelled_date", "refunded") else None


def _cancellation(column: _Leftover) -> str | None:
    if not column.lacks("cancelled_date", "status", "refunded"):
        return None
    is_log = column.layout.kind == Kind.BOOKINGS
    if column.says(_CANCELLATION):
        is_flags = column.reads_as("closed")
        return "cancelled_date" if is_log and not is_flags else "refunded"
    is_sparse = share(column.sample.text(column.at).is_null()) > 1 - MOST
    is_late = is_log and is_sparse and column.is_on_or_after("booking_date")
    return "cancelled_date" if is_late and not column.says("return|birth|issue|ticket|pa[iy]") else None


def _later_date(column: _Leftover) -> str | None:
    """A column that is only called Date may be that of the sale, beside the departure's under an unknown name."""
    layout = column.layout
    is_vague = layout.is_guess("departure_date") and headers.says(
        layout.column("departure_date"), "^(?:date|datum|fecha|日期)$"
    )
    is_other = column.says(r"arriv|return|load|updat|extract|export|creat|status|到达")
    return "departure_date" if is_vague and not is_other and column.is_on_or_after("departure_date") else None


def _count(column: _Leftover) -> str | None:
    field = "seats" if column.layout.kind == Kind.BOOKINGS else "capacity"
    if not column.lacks(field) or not column.sample.matches(column.at, r"^-?\d{1,4}(?:[.,]0+)?(?: ?\p{L}+)?$"):
        return None
    if not column.reads_as("seats"):
        return None
    numbers = column.sample.values(column.at, "seats").drop_nulls()
    if column.says(_COUNT):
        return field if (numbers != 1).any() else None
    is_row_number = len(numbers) > 1 and (numbers.diff() == 1).all()
    is_other = column.says(_DESCRIPTION) or (
        column.says(_OTHER_NUMBER) and not column.says(r"\b(?:no|num|number) of\b|^num ")
    )
    return (
        field
        if (numbers > 1).any() and not is_row_number and not is_other and column.layout.header[column.at]
        else None
    )


def _series(column: _Leftover) -> str | None:
    free = [field for field in _SERIES if column.lacks(field, *["route"] * (field in ("origin", "destination")))]
    if not free or share(column.sample.text(column.at).is_not_null()) < 0.5 or column.is_dates:
        return None
    free += ["route"] * ("origin" in free and "destination" in free)
    if "service" in free and column.says(_SERIES_WORDS["service"]):
        return "service"
    if _tells_rows_apart(column):
        return _likeliest(column, free) or free[0]
    if not _is_label(column):
        return None
    has_service, ends = "service" not in free, len({"origin", "destination"} - set(free))
    # Beside a service or a route, the labels of a log describe its bookings. Those of sales can only describe a series.
    is_named = (has_service and ends == 2) if column.layout.kind == Kind.SALES else (has_service or ends == 2)
    if ends == 1:
        return _likeliest(column, free) or ("origin" if "origin" in free else "destination")
    return _likeliest(column, free) or (None if is_named else "route" if has_service else "service")


def _likeliest(column: _Leftover, free: list[str]) -> str | None:
    """The field of the series that the column's name or values point to."""
    cabins = column.sample.distinct_values(column.at, "trip_cabin")
    looks = {
        "service": column.sample.matches(column.at, r"^[A-Z][A-Z0-9]{0,2}[ -]?\d{1,4}$")
        and column.sample.distinct(column.at).len() < column.sample.height / 2,
        "route": column.sample.matches(column.at, r"^[A-Z]{3} ?[-/>–] ?[A-Z]{3}$|->|→"),
        "cabin": share(cabins.is_in(words.CABINS)) >= MOST
        and not (cabins.n_unique() == 1 and column.layout.kind == Kind.BOOKINGS),
    }
    return next(
        (field for field in _SERIES_WORDS if field in free and (looks.get(field) or column.says(_SERIES_WORDS[field]))),
        None,
    )


def _is_label(column: _Leftover) -> bool:
    sample, at = column.sample, column.at
    if column.says(_DESCRIPTION) or not sample.matches(at, r"^.{0,30}\p{L}.{0,30}$"):
        return False
    if any(map(column.reads_as, ["closed", "fare", "seats", "departure_time", "weekdays"])):
        return False
    return column.layout.kind == Kind.SALES or sample.text(at).n_unique() <= max(3, sample.height / 2)


def _tells_rows_apart(column: _Leftover) -> bool:
    """Whether rows of sales that would be taken for one observation differ in this column."""
    layout, sample = column.layout, column.sample
    if layout.kind != Kind.SALES or not (_is_label(column) or sample.matches(column.at, r"^\d\d?:\d\d")):
        return False
    keys = (*_SERIES, "route", "departure_date", "days_before", "snapshot_date")
    key = [at for field, at in layout.positions.items() if field in keys]
    key += [at for parts in layout.split_dates.values() for at in parts]
    return sample.group(*key, column.at).n_unique() > sample.group(*key).n_unique()


def _person(column: _Leftover) -> str | None:
    """A loyalty number under an unknown name, beside an id that does not stay with the person."""
    layout, sample = column.layout, column.sample
    if not layout.is_guess("passenger_id") or not column.says(_PERSON) or not sample.matches(column.at, r"\d{3}"):
        return None
    if column.says("date|since|points|miles|balance") or column.is_dates:
        return None
    ids = layout.positions["passenger_id"]
    return None if sample.determines(ids, column.at) and sample.determines(column.at, ids) else "passenger_id"


def _currency(column: _Leftover) -> str | None:
    if not column.lacks("currency") or not column.sample.matches(column.at, "^[A-Z]{3}$"):
        return None
    codes = column.sample.distinct(column.at)
    return "currency" if len(codes) > 1 and all(map(words.currencies_named, codes)) else None


def _period(column: _Leftover) -> str | None:
    """The end or the weekdays of a timetable's range."""
    if column.lacks("last_date"):
        return "last_date" if not column.says("arriv|到达") and column.is_on_or_after("departure_date") else None
    is_weekdays = column.reads_as("weekdays") or column.says(r"^(?:mon|tues?|wed|thu|fri|sat|sun)(?:\w*day)?$")
    return "weekdays" if column.lacks("weekdays") and is_weekdays else None


def _running(column: _Leftover) -> str | None:
    """Whether a timetable's services run, and in which cabin."""
    meanings = column.sample.distinct_values(column.at, "timetable_status")
    if column.lacks("status") and (column.says(_CANCELLATION) or (meanings == "cancelled").any()):
        return "status"
    is_cabins = share(column.sample.distinct_values(column.at, "trip_cabin").is_in(words.CABINS)) >= MOST
    return "cabin" if column.lacks("cabin") and is_cabins else None


_TESTS: dict[Kind, list[Callable[[_Leftover], str | None]]] = {
    Kind.SALES: [_series, _later_date],
    Kind.BOOKINGS: [_status, _cancellation, _series, _count, _later_date],
    Kind.TRIPS: [_status, _cancellation, _person, _currency, _later_date],
    Kind.TIMETABLE: [_period, _running, _count],
    Kind.FEATURES: [],
}
