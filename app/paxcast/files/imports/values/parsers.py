"""The parser of each field."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

import polars as pl

from paxcast.data.validation import FIRST_YEAR, LAST_YEAR
from paxcast.files.imports.values import dates, numbers, timetables, words
from paxcast_models.errors import Remedy
from paxcast_models.passenger.columns import FEATURES

Choice = Literal["date_order", "decimal"]
CONVENTIONS: dict[Choice, tuple[str, str]] = {"date_order": ("day-first", "month-first"), "decimal": ("point", "comma")}

_STAMP = (
    r"^([0-9][0-9A-Sa-z./-]{5,10})[T :]([0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?)"
    r"(?:\.[0-9]+)?( [AP]M)?(?:Z|[+-][0-9]{2}:[0-9]{2})?$"
)
_NAME_STATUS = Remedy("Say what an unknown status means", "status", "WORD=travelled|refunded")
_PLAIN_ID = r"^(?:[0-9][0-9A-Za-z_/@-]{0,99}|[A-Za-z][0-9A-Za-z_/@.+=-]{0,99}(?: [0-9A-Za-z]{1,99})?)$"


@dataclass(frozen=True)
class Parser:
    """`parse` takes one text and its column's convention, and decides what every spelling means.

    The other two only save time. `quick` reads the plainest spelling a column at a time, and gives null for the rest.
    `simplify` cuts away what `parse` would pass over, so that fewer distinct texts are left for it.
    """

    dtype: type[pl.DataType]
    parse: Callable[[str, str], object]
    choice: Choice | None = None  # the option that names the convention
    quick: Callable[[pl.Expr, str], pl.Expr] | None = None
    simplify: Callable[[pl.Expr], pl.Expr] | None = None
    is_neutral: bool = False  # what `quick` reads is the same in every convention
    is_name: bool = False  # each distinct one is kept, so their number has a limit
    remedy: Remedy | None = None  # for a text that it cannot read


def by_field(cabins: Mapping[str, str], statuses: Mapping[str, str]) -> dict[str, Parser]:
    """With the user's booking letters and status words. Some are another way to read a field's column."""
    name = Parser(pl.String, lambda text, _: words.name(text), is_name=True)
    identifier = Parser(pl.String, lambda text, _: words.identifier(text), quick=_plain_id)
    day = Parser(pl.Date, _figure(dates.day), "date_order", _iso_date, without_clock, is_neutral=True)
    optional_day = replace(day, parse=_figure(dates.optional_day))
    count = Parser(pl.Int32, _figure(numbers.count), "decimal", _digits, is_neutral=True)
    money = Parser(pl.Float64, _figure(numbers.money), "decimal", _plain_amount)
    share = Parser(pl.Float64, _figure(numbers.share), "decimal", _plain_amount)
    flag = Parser(pl.Boolean, _figure(lambda text, _: words.flag(text)))
    return {
        **dict.fromkeys(["no_show", "cancelled"], flag),
        **dict.fromkeys(["party_fare", "refund_amount"], money),
        "carrier": name,
        **dict.fromkeys(["service", "origin", "destination", "route", "cabin", "fare_class", "continues"], name),
        **dict.fromkeys(["passenger_id", "trip_id", "ticket_number"], identifier),
        **dict.fromkeys(["departure_date", "snapshot_date", "last_date", "as_of"], day),
        **dict.fromkeys(["booking_date", "cancelled_date"], optional_day),
        **dict.fromkeys(["cumulative_sales", "capacity", "seats_left", "seats"], count),
        **dict.fromkeys(["fare", "ticket_total", "cumulative_revenue", "frat5", "earlier_spend", *FEATURES], money),
        "coupon_number": Parser(pl.String, lambda text, _: (words.name(text) or "").lstrip("0") or None),
        "days_before": Parser(pl.Int32, _figure(numbers.days), "decimal", _digits, is_neutral=True),
        "departure_time": Parser(pl.Time, _figure(lambda text, _: dates.time_of_day(text)), simplify=_on_any_day),
        **dict.fromkeys(["discount", "discount_percent", "discount_off"], share),
        **{name: share for name in FEATURES if name.endswith(("_share", "_discount"))},
        "closed": Parser(pl.Boolean, _figure(lambda text, _: words.is_closed(text))),
        "weekdays": Parser(pl.String, lambda text, _: timetables.weekdays(text)),
        "stops": Parser(pl.String, lambda text, _: timetables.stops(text)),
        "timetable_status": Parser(pl.String, _figure(lambda text, _: timetables.status(text))),
        "negative_days": Parser(pl.Int32, _figure(lambda text, mark: -numbers.days(text, mark)), "decimal"),
        "percentage": Parser(pl.Float64, _figure(numbers.percentage), "decimal"),
        "birth_year": Parser(pl.Int16, _figure(lambda text, _: dates.birth_year(text))),
        "currency": Parser(pl.String, _figure(lambda text, _: words.currency(text))),
        "status": Parser(pl.String, _figure(lambda text, _: words.status(text, statuses)), remedy=_NAME_STATUS),
        "refunded": Parser(pl.Boolean, _figure(lambda text, _: dates.has_happened(text))),
        "trip_cabin": Parser(pl.String, lambda text, _: words.cabin(text, cabins), is_name=True),
        "time_in_date": Parser(pl.Time, _figure(lambda text, _: dates.time_within(text)), simplify=_on_any_day),
        "sign": Parser(pl.String, _figure(lambda text, _: numbers.split_price(text)[1] or None), simplify=_one_digit),
    }


def without_clock(text: pl.Expr) -> pl.Expr:
    return text.str.replace(_STAMP, "${1}")


def _figure(parse: Callable[[str, str], object]) -> Callable[[str, str], object]:
    return lambda text, convention: None if (figure := words.figure(text)) is None else parse(figure, convention)


def _plain_id(text: pl.Expr, _: str) -> pl.Expr:
    text = text.str.strip_chars(" ")
    return pl.when(text.str.contains(_PLAIN_ID) & ~text.is_in(words.NO_ID)).then(text)


def _iso_date(text: pl.Expr, _: str) -> pl.Expr:
    day = text.str.to_date("%Y-%m-%d", strict=False)
    in_range = day.is_between(date(FIRST_YEAR, 1, 1), date(LAST_YEAR, 12, 31))
    return pl.when(in_range).then(day)


def _digits(text: pl.Expr, _: str) -> pl.Expr:
    return pl.when(text.str.len_bytes() < 10).then(text.cast(pl.Int32, strict=False))


def _plain_amount(text: pl.Expr, mark: str) -> pl.Expr:
    with_point = text if mark == "point" else text.str.replace(",", ".", literal=True)
    is_plain = text.str.contains(rf"^[0-9]{{1,11}}(?:[{'.' if mark == 'point' else ','}][0-9]{{1,20}})?$")
    return pl.when(is_plain).then(with_point.cast(pl.Float64, strict=False))


def _on_any_day(text: pl.Expr) -> pl.Expr:
    return text.str.replace(_STAMP, "2000-01-01 ${2}${3}")


def _one_digit(text: pl.Expr) -> pl.Expr:
    return text.str.replace(r"[0-9][0-9.,]*", "1")
