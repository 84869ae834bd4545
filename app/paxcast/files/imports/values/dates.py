"""Dates, times and years of birth. `order` is the column's: "day-first", "month-first" or "year-first"."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache

import polars as pl

from paxcast.data.validation import FIRST_YEAR, LAST_YEAR
from paxcast.files.imports.values.words import FLAGS, Unreadable, figure
from paxcast.platform import clock

_MONTH_NAMES = [  # English, German, French, Spanish, Italian and Dutch; any start of three letters or more will do
    "january januar jänner janvier enero gennaio januari",
    "february februar février fevrier febrero febbraio februari",
    "march märz maerz mrz mars marzo maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio mei",
    "june juni juin junio giugno",
    "july juli juillet julio luglio",
    "august août aout agosto augustus",
    "september septembre septiembre settembre",
    "october oktober octobre octubre ottobre",
    "november novembre noviembre",
    "december dezember décembre decembre diciembre dicembre",
]
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"  # juin or juillet
}
_WEEKDAY = re.compile(
    r"\(?(?:星期|周)[一二三四五六日天]\)?|\(?\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
    r"|mo|di|mi|do|fr|sa|so)\b\)?"
)
_FILLER = {"st", "nd", "rd", "th", "er", "of", "de", "年", "月", "日", "号"}
_STAMPS = [
    re.compile(r"(.{6,}?)(?:T|[\s,:_]+|(?<=日))((?:[上下]午\s*)?\d{1,2}[:时点h]\d.*)"),
    re.compile(r"((?:19|20)\d{6})[T ]?(\d{4}(?:\d\d)?)Z?"),
    re.compile(r"(\d{1,2}[A-Za-z]{3}\d\d(?:\d\d)?|\d{4}-\d\d-\d\d)[ /](\d{4})"),
    re.compile(r"(\d{5})([.,]\d*[1-9]\d*)"),
]
_CLOCK = re.compile(
    r"(?P<before>[上下]午)?\s*(?:(?P<h>\d{1,2})(?:[:时点h]|\.(?=\d\d$))(?P<m>\d\d?)分?(?::?(?P<s>\d\d)秒?(?:[.,]\d+)?)?"
    r"|(?P<digits>\d{1,6})(?:[.,]0+)?)\s*(?P<after>[ap])?(?:\.?m\.?)?\s*(?:开|uhr|z|utc|gmt|[ce]e?s?t)?\s*(?:[+-]\d\d?(?::?\d\d)?)?"
)
_NO_DATE = re.compile(r"0|0000-?00-?00|00[./]00[./]0000|(?:9999|0001|1899|1900)-?\d\d-?\d\d|\d\d[./]\d\d[./]9999")
_EXCEL_EPOCH = date(1899, 12, 30)


def split(text: str) -> tuple[str, str]:
    """The date and the time of day in a text. A time zone is not converted: timetables go by the local clock."""
    for stamp in _STAMPS:
        if found := stamp.fullmatch(text):
            return found[1], found[2]
    if re.fullmatch(r"(?!19|20)\d{12}|1\d{12}|1[0-8]\d{8}", text, re.ASCII):  # seconds or milliseconds since 1970
        moment = datetime.combine(date(1970, 1, 1), time()) + timedelta(
            seconds=int(text) / (1000 if len(text) > 10 else 1)
        )
        return str(moment.date()), str(moment.time())
    return text, ""


def day(text: str, order: str) -> date:
    """A two-digit year is taken to be at most ten years ahead."""
    year, month, day_of_month = _parts(split(text)[0], order)
    if year < 100:
        year += 2000 if 2000 + year <= clock.today().year + 10 else 1900
    if not FIRST_YEAR <= year <= LAST_YEAR:
        raise Unreadable(f"is not a date between {FIRST_YEAR} and {LAST_YEAR}")
    return _date(year, month, day_of_month)


@lru_cache(maxsize=20_000)
def is_day(cell: str) -> bool:
    """Whether a cell, as it is in the file, is a date in either order."""
    for order in ("day-first", "month-first"):
        with suppress(Unreadable):
            return day(figure(cell) or "", order).year >= 1970
    return False


def optional_day(text: str, order: str) -> date | None:
    """A `day`, or one of the impossible dates that databases use for none."""
    return None if _NO_DATE.fullmatch(split(text)[0]) else day(text, order)


def from_1904(serial: pl.Expr) -> pl.Expr:
    """Respell the numbers of a workbook that counts its days from 1904, so that they count from 1900 as usual."""
    whole = serial.str.extract(r"^([0-9]{5})(?:\.[0-9]+)?$").cast(pl.Int32) + (date(1904, 1, 1) - _EXCEL_EPOCH).days
    return pl.coalesce(whole.cast(pl.String) + serial.str.slice(5), serial)


def has_happened(text: str) -> bool:
    """A flag, which may be yes or no, or the date of the event."""
    if text.casefold() in FLAGS:
        return FLAGS[text.casefold()]
    if not is_day(text) and not _NO_DATE.fullmatch(split(text)[0]):
        raise Unreadable("is not yes, no or a date")
    return is_day(text)


def time_of_day(text: str) -> time:
    """Such as 09:12, 0912, 912, 9:12 pm, a timestamp, or a spreadsheet's fraction of a day."""
    text = (split(text)[1] or text).casefold()
    if re.fullmatch(r"0[.,][0-5]5", text):
        raise Unreadable("could be a time or a fraction of a day; write it with a colon")
    if re.fullmatch(r"24:?00(?::00)?", text):  # the end of the day that the trip is dated
        return time(23, 59)
    if re.fullmatch(r"(?!0[.,][0-5]\d$)0?[.,]\d+", text, re.ASCII):
        seconds = min(round(float(text.replace(",", ".")) * 1440) * 60, 86399)
        return time(seconds // 3600, seconds // 60 % 60)
    if found := _CLOCK.fullmatch(text):
        hour, minute, second = found["h"], found["m"], found["s"]
        half = found["after"] or {"上午": "a", "下午": "p"}.get(found["before"])
        if digits := found["digits"]:
            digits = digits + "00" if half and len(digits) <= 2 else digits
            digits = digits.zfill(6) if len(digits) > 4 else digits.zfill(4) + "00"
            hour, minute, second = digits[:2], digits[2:4], digits[4:]
        hours = int(hour) % 12 + 12 * (half == "p") if half and int(hour) <= 12 else int(hour)
        with suppress(ValueError):
            return time(hours, int(minute), int(second or 0))
    raise Unreadable("is not a time of day")


def time_within(text: str) -> time | None:
    """The time of day in a column of dates, where there is one."""
    return time_of_day(clock_text) if (clock_text := split(text)[1]) else None


def birth_year(text: str) -> int | None:
    """From a year or a date. A two-digit year stays below 100, since its century depends on the date of the trip."""
    text = split(text)[0]
    if _NO_DATE.fullmatch(text) or text == "9999":
        return None
    if found := re.fullmatch(r"(\d\d?|[12][,. ]?\d{3})(?:[.,]0+|年)?|(\d{4})[-/年]\d\d?月?", text, re.ASCII):
        year = int(re.sub(r"\D", "", found[1] or found[2]))
    elif re.fullmatch(r"\d[.,]\d+[eE]\+?0?3", text, re.ASCII):
        year = round(float(text.replace(",", ".")))
    else:
        year, first, second = _parts(text, "day-first")
        _date(2000, min(first, second), max(first, second))
    if year >= 100 and not 1900 <= year <= clock.today().year:
        raise Unreadable("is not a year of birth")
    return year


def _parts(text: str, order: str) -> tuple[int, int, int]:
    """The year, as written, the month and the day."""
    if found := re.fullmatch(r"(\d{5}|\d\d[,. ]\d{3}|\d{8})(?:[.,]0+)?", text, re.ASCII):
        digits = re.sub(r"\D", "", found[1])
        if len(digits) == 5:
            serial = _EXCEL_EPOCH + timedelta(int(digits))
            return serial.year, serial.month, serial.day
        is_iso = digits[:2] in ("19", "20", "21") and digits[4:6] <= "12"
        text = f"{digits[:4]}-{digits[4:6]}-{digits[6:]}" if is_iso else f"{digits[:2]}/{digits[2:4]}/{digits[4:]}"
    elif order == "year-first" and re.fullmatch(r"\d{6}", text, re.ASCII):
        text = f"{text[:2]}-{text[2:4]}-{text[4:]}"
    tokens = re.findall(r"[0-9]+|[^0-9\s/.,'\-]+", _WEEKDAY.sub(" ", text.casefold()))
    numbers = [token for token in tokens if token[0] in "0123456789"]
    words = [token for token in tokens if token not in numbers and token not in _FILLER]
    if len(words) == 1 and words[0] in _MONTHS and len(numbers) == 2:
        year, day_of_month = numbers if len(numbers[0]) == 4 else reversed(numbers)
        month = str(_MONTHS[words[0]])
    elif words or len(numbers) != 3:
        no_year = len(numbers) + len(words) == 2 and all(word in _MONTHS for word in words)
        raise Unreadable("is not a whole date: it needs a day, a month and a year" if no_year else "is not a date")
    elif len(numbers[0]) == 4 or "年" in tokens or order == "year-first":
        year, month, day_of_month = numbers
    elif order == "day-first":
        day_of_month, month, year = numbers
    else:
        month, day_of_month, year = numbers
    if len(year) not in (2, 4) or year[:-2] == "00" or len(month) > 2 or len(day_of_month) > 2:
        raise Unreadable("is not a date")
    return int(year), int(month), int(day_of_month)


def _date(year: int, month: int, day_of_month: int) -> date:
    try:
        return date(year, month, day_of_month)
    except ValueError:
        raise Unreadable("is not a date in the calendar") from None
