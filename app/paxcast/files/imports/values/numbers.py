"""Counts, money and discounts. `mark` is the column's decimal mark: "point" or "comma"."""

import re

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
_COUNTED = re.compile(
    r"(?i)(?<=\d)\s*(?:pax|seats?|tickets?|tkts?|passengers?|persons?|pers|people|bookings?|bkgs?|rooms?|pcs|units?|"
    r"pl[aä]tze|sitze|stk|stück|places?|plazas|posti|[张人座个位席名]|人次)\.?$"
)
_LARGEST_COUNT = 2**31 - 1  # what its column holds; far past any limit


def number(text: str, mark: str) -> float:
    negative = _NEGATIVE.fullmatch(text)
    digits = next(filter(None, negative.groups())) if negative else text.removeprefix("+")
    found = _SPELLINGS[mark].fullmatch(digits)
    whole, fraction = (found["whole"] or "", (found["fraction"] or "").strip("-")) if found else ("", "")
    if not found or not (whole or fraction) or (mark == "comma" and "," in whole):
        raise Unreadable("is not a number")
    value = float(f"{re.sub(r'[^0-9]', '', whole)}.{fraction}0{found['exponent']}")
    return -value if negative and value else value


def count(text: str, mark: str) -> int:
    """A whole number, perhaps with what it counts: 41 PAX."""
    value = max(-_LARGEST_COUNT, min(number(_COUNTED.sub("", text), mark), _LARGEST_COUNT))
    if abs(value - round(value)) > 1e-6:
        raise Unreadable("is not a whole number")
    return round(value)


def days(text: str, mark: str) -> int:
    """Days before departure, such as 30 or D-30."""
    return count(re.sub(r"^(?:[DJT](?!\s*\+)\s*[-−–]?\s*|提前)|\s*(?:天|days?)$", "", text, flags=re.IGNORECASE), mark)


def money(text: str, mark: str) -> float:
    return number(split_price(text)[0], mark)


def split_price(text: str) -> tuple[str, str]:
    """A price's amount, and the sign or code of its currency, if it has one."""
    found = _PRICE.fullmatch(text)
    signs = [sign for sign in (found["before"], found["after"]) if sign] if found else []
    if not found or not signs or not all(map(currencies_named, signs)):
        return text, ""
    return found["sign"] + found["amount"], signs[-1]


def share(text: str, mark: str) -> float:
    """A part of the whole: 0.85, 85%, 8.5折 and 85折 are the same."""
    if text.casefold() in _FULL_FARE:
        return 1.0
    if text.endswith("折"):
        tenths = number(text[:-1].strip().translate(_CHINESE_DIGITS), mark)
        return tenths / (10 if tenths <= 10 else 100)
    return number(text[:-1].strip(), mark) / 100 if text.endswith("%") else number(text, mark)


def percentage(text: str, mark: str) -> float:
    """A `share` in a column whose bare numbers are percentages."""
    return share(text + "%" if text[-1].isdigit() else text, mark)
