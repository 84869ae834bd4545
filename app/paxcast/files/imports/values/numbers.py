"""Counts, money and discounts. `mark` is the column's decimal mark: "point" or "comma"."""

import re

from paxcast.files.imports import limits
from paxcast.files.imports.values.words import Unreadable, currencies_named

_EXPONENT = r"(?:[eE][+-]?\d{1,3})?"
_SPELLINGS = {
    mark: re.compile(
        rf"(?P<whole>\d+|[1-9]\d{{0,2}}(?P<group>[{group} '’])(?:\d\d,)*\d{{3}}(?:(?P=group)\d{{3}})*)?"
        rf"(?:\{point}(?P<fraction>\d*|--?))?(?P<exponent>{_EXPONENT})",
        re.ASCII,
    )
    for mark, point, group in [("point", ".", ","), ("comma", ",", ".")]
}
_NEGATIVE = re.compile(r"[-−–]\s*(.+)|\((.+)\)|(.*\d)-")
_PRICE = re.compile(
    r"(?P<sign>[-−(]?)\s*(?P<before>[^\d\s.,+\-−(]+\.?)?\s*(?P<amount>.*?)\s*(?P<after>[^\d\s.,\-)]+\.?)?"
)
_CHINESE_DIGITS = str.maketrans("一二三四五六七八九点", "123456789.")
_FULL_FARE = {"全价", "全价票", "全票", "原价", "无折扣", "不打折", "full", "full fare"}
HIGHEST_SHARE = 3.0  # premium cabins are often priced as a multiple of the full economy fare


def number(text: str, mark: str) -> float:
    """A number that is not negative."""
    negative = _NEGATIVE.fullmatch(text)
    digits = next(filter(None, negative.groups())) if negative else text.removeprefix("+")
    found = _SPELLINGS[mark].fullmatch(digits)
    whole, fraction = (found["whole"] or "", (found["fraction"] or "").strip("-")) if found else ("", "")
    if not found or not (whole or fraction) or (mark == "comma" and "," in whole):
        raise Unreadable("is not a number")
    value = float(f"{re.sub(r'[^0-9]', '', whole)}.{fraction}0{found['exponent']}")
    if negative and value:
        raise Unreadable("is negative")
    return value


def count(text: str, mark: str) -> int:
    value = number(text, mark)
    if value > limits.SEATS:
        raise Unreadable(f"is past the limit of {limits.SEATS:,}")
    if abs(value - round(value)) > 1e-6:
        raise Unreadable("is not a whole number")
    return round(value)


def days(text: str, mark: str) -> int:
    """Days before departure, such as 30 or D-30."""
    lead = count(re.sub(r"^(?:[DJT](?!\s*\+)\s*[-−–]?\s*|提前)|\s*(?:天|days?)$", "", text, flags=re.IGNORECASE), mark)
    if lead > limits.LEAD_DAYS:
        raise Unreadable(limits.TOO_EARLY)
    return lead


def money(text: str, mark: str) -> float:
    value = number(split_price(text)[0], mark)
    if value >= limits.FARE:
        raise Unreadable("is too large for a fare")
    return value


def split_price(text: str) -> tuple[str, str]:
    """A price's amount, and the sign or code of its currency, if it has one."""
    found = _PRICE.fullmatch(text)
    signs = [sign for sign in (found["before"], found["after"]) if sign] if found else []
    if not found or not signs or not all(map(currencies_named, signs)):
        return text, ""
    return found["sign"] + found["amount"], signs[-1]


def share(text: str, mark: str) -> float:
    """The share of the full fare that was paid: 0.85, 85%, 8.5折 and 85折 are the same."""
    if text.casefold() in _FULL_FARE:
        return 1.0
    if text.endswith("折"):
        tenths = number(text[:-1].strip().translate(_CHINESE_DIGITS), mark)
        value = tenths / (10 if tenths <= 10 else 100)
    else:
        value = number(text[:-1].strip(), mark) / 100 if text.endswith("%") else number(text, mark)
    if value > HIGHEST_SHARE:
        raise Unreadable(
            "is not the share of the full fare paid, such as 0.85, 85% or 8.5折; "
            "map a column of percentages to discount_percent"
        )
    return value


def percentage(text: str, mark: str) -> float:
    """A `share` in a column of percentages, where a spreadsheet still holds 85% as 0.85."""
    is_percent = text[-1].isdigit() and number(text, mark) > HIGHEST_SHARE
    return share(text + "%" if is_percent else text, mark)
