"""What a row of each kind of data may hold. Files, JSON rows and data frames all pass these rules."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from paxcast.platform.errors import Invalid
from paxcast_models.passenger import columns

FIRST_YEAR, LAST_YEAR = 1901, 2199
LEAD_DAYS = 1100
SEATS = 10_000_000
MONEY = 10**12
HIGHEST_DISCOUNT = columns.HIGHEST_DISCOUNT
TEXT_LENGTH = 200
STOPS_LENGTH = 2000
HIGHEST_FRAT5 = 100

TOO_EARLY = f"is past the limit of {LEAD_DAYS:,} days before departure"


@dataclass(frozen=True)
class Rule:
    field: str
    broken: pl.Expr  # true for the rows that break it
    reason: str  # the end of a sentence that starts with the value


@dataclass(frozen=True)
class Field:
    """A column's type, and the range of a number."""

    dtype: type[pl.DataType]
    most: float | None = None
    least: float = 0
    length: int = TEXT_LENGTH

    def rules(self, name: str) -> list[Rule]:
        value = pl.col(name)
        if self.dtype == pl.Date:
            in_range = value.is_between(date(FIRST_YEAR, 1, 1), date(LAST_YEAR, 12, 31))
            return [Rule(name, ~in_range, f"is not a date between {FIRST_YEAR} and {LAST_YEAR}")]
        if self.dtype == pl.String:
            text = value.cast(pl.String)
            return [
                Rule(name, text.str.len_chars() > self.length, f"is longer than {self.length:,} characters"),
                Rule(name, text.str.contains(r"[\x00\n]"), "holds a line break or a null character"),
            ]
        if self.most is None:
            return []
        return [
            Rule(name, value < self.least, f"is below {self.least:,.0f}" if self.least else "is negative"),
            Rule(name, value > self.most, f"is past the limit of {self.most:,.0f}"),
        ]


@dataclass(frozen=True)
class RowType:
    name: str
    fields: Mapping[str, Field]
    required: Sequence[str]
    relations: Sequence[Rule] = ()  # the rules that go beyond one field's range

    @property
    def schema(self) -> pl.Schema:
        return pl.Schema({name: field.dtype for name, field in self.fields.items()})

    def rules(self, present: Collection[str]) -> list[Rule]:
        """The rules that can be checked on a frame whose columns are `present`."""
        ranges = [rule for name, field in self.fields.items() for rule in field.rules(name)]
        return [rule for rule in (*ranges, *self.relations) if set(rule.broken.meta.root_names()) <= set(present)]

    def validate(self, frame: pl.DataFrame, required: Sequence[str] | None = None) -> pl.DataFrame:
        """`frame` with every field in its type, and null where absent. Other columns are left as they are.

        Raises `Invalid` at the first value that breaks a rule, or is missing from a `required` field.
        """
        required = self.required if required is None else required
        if missing := [name for name in required if name not in frame]:
            raise Invalid(f"The {self.name} lack the column {missing[0]}.", field=missing[0])
        schema = self.schema
        typed = frame.with_columns(self._typed(frame[name], schema[name]) for name in schema if name in frame)
        rules = [Rule(name, pl.col(name).is_null(), "has no value") for name in required]
        rules += self.rules([column.name for column in typed if column.null_count() < typed.height])
        first_rows = typed.select(rule.broken.arg_true().first().alias(str(n)) for n, rule in enumerate(rules))
        for rule, rows in zip(rules, first_rows, strict=True):
            if rows[0] is not None:
                raise self._fault(typed[rule.field], rows[0], rule.reason)
        return typed.with_columns(pl.lit(None, schema[name]).alias(name) for name in schema if name not in frame)

    def _typed(self, given: pl.Series, dtype: pl.DataType) -> pl.Series:
        if given.dtype.is_float():
            given = given.fill_nan(None)
        if given.dtype == dtype or (dtype == pl.String and given.dtype == pl.Categorical):
            return given
        typed = _converted(given, dtype)
        if (is_lost := typed.is_null() & given.is_not_null()).any():
            raise self._fault(given, is_lost.arg_true()[0], f"is not {_WORDS.get(dtype.base_type(), 'a whole number')}")
        return typed

    def _fault(self, column: pl.Series, row: int, reason: str) -> Invalid:
        value = "" if column[row] is None else f"“{str(column[row])[:60]}” "
        return Invalid(f"Row {row + 1} of the {self.name}, column {column.name}: {value}{reason}.", field=column.name)


_WORDS: dict[object, str] = {
    pl.String: "text",
    pl.Date: "a date",
    pl.Time: "a time",
    pl.Float64: "a number",
    pl.Boolean: "true or false",
}


def _converted(given: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Null wherever a value does not fit `dtype`."""
    if given.dtype == pl.String and dtype.is_temporal():
        return given.str.to_date("%Y-%m-%d", strict=False) if dtype == pl.Date else given.str.to_time(strict=False)
    if given.dtype.is_nested() or (dtype != pl.String and given.dtype.is_temporal() != dtype.is_temporal()):
        return given.clear(len(given))
    if given.dtype == pl.String and dtype == pl.Boolean:
        return given.str.to_lowercase().replace_strict({"true": True, "false": False}, default=None)
    typed = given.cast(dtype, strict=False)
    is_rounded = given.dtype.is_numeric() and (dtype.is_integer() or dtype == pl.Boolean)
    return typed.set(typed.cast(pl.Float64) != given, None) if is_rounded else typed


_TEXT, _DAY, _SEATS, _MONEY = Field(pl.String), Field(pl.Date), Field(pl.Int32, SEATS), Field(pl.Float64, MONEY)
_ROUTE = dict.fromkeys(["service", "origin", "destination", "cabin"], _TEXT)
_STOPS = pl.col("stops").cast(pl.String).str.split(">").list.eval(pl.element().str.strip_chars().str.to_lowercase())
_DEPARTS, _BOOKED = pl.col("departure_date"), pl.col("booking_date")

SALES = RowType(
    "sales",
    {
        **_ROUTE,
        "fare_class": _TEXT,
        "departure_date": _DAY,
        "days_before": Field(pl.Int32, LEAD_DAYS),
        "cumulative_sales": _SEATS,
        "capacity": _SEATS,
        "fare": _MONEY,
        "cumulative_revenue": _MONEY,
        "closed": Field(pl.Boolean),
    },
    required=["departure_date", "days_before", "cumulative_sales"],
)

BOOKINGS = RowType(
    "bookings",
    {
        **_ROUTE,
        "fare_class": _TEXT,
        "departure_date": _DAY,
        "booking_date": _DAY,
        "cancelled_date": _DAY,
        "seats": _SEATS,
        "capacity": _SEATS,
        "fare": _MONEY,
    },
    required=["departure_date", "booking_date"],
    relations=[
        Rule("booking_date", _BOOKED > _DEPARTS, "is after the departure"),
        Rule("booking_date", (_DEPARTS - _BOOKED).dt.total_days() > LEAD_DAYS, TOO_EARLY),
        Rule("cancelled_date", pl.col("cancelled_date") < _BOOKED, "is before the booking"),
    ],
)

TRIPS = RowType(
    "trips",
    {
        "passenger_id": _TEXT,
        "trip_id": _TEXT,
        "departure_date": _DAY,
        "departure_time": Field(pl.Time),
        **_ROUTE,
        "fare": _MONEY,
        "currency": _TEXT,
        "discount": Field(pl.Float64, HIGHEST_DISCOUNT),
        "birth_year": Field(pl.Int16, LAST_YEAR),
        "booking_date": _DAY,
    },
    required=["passenger_id", "departure_date", "fare"],
    relations=[Rule("birth_year", pl.col("birth_year") > _DEPARTS.dt.year(), "is after the trip")],
)

TIMETABLE = RowType(
    "timetable rows",
    {
        "service": _TEXT,
        "departure_date": _DAY,
        "cabin": _TEXT,
        "stops": Field(pl.String, length=STOPS_LENGTH),
        "capacity": _SEATS,
        "status": _TEXT,
        "continues": _TEXT,
        "frat5": Field(pl.Float64, HIGHEST_FRAT5),
    },
    required=["service", "departure_date"],
    relations=[
        Rule("stops", (_STOPS.list.len() < 2) | _STOPS.list.contains(""), "is not two or more stops, such as A>B>C"),
        Rule("status", ~pl.col("status").is_in(["scheduled", "cancelled"]), "is neither scheduled nor cancelled"),
        Rule("frat5", pl.col("frat5") <= 1, "is not a multiple of the lowest fare above 1"),
    ],
)

FEATURES = RowType(
    "feature rows",
    {
        "passenger_id": _TEXT,
        "as_of": _DAY,
        **{name: Field(pl.Float64, most, least) for name, (least, most) in columns.RANGES.items()},
    },
    required=["passenger_id", "as_of", *columns.RFM],
    relations=[
        Rule(name, pl.col(name) < pl.col(least), f"is less than {least}") for name, least in columns.AT_LEAST.items()
    ],
)
