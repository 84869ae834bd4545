"""What a column's name says, before any of its values are seen."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from paxcast.data.validation import TEXT_LENGTH
from paxcast.files.imports.fields import FIELDS
from paxcast.files.imports.formats.blocks import Header
from paxcast.files.imports.schemas import Kind

_DAY_WORDS = """dbd dtd day days before prior out to minus departure dep seat seats ticket tickets sold sum net total
    cum cumulative sales bookings booked bkd pax at tag tage vor jour jours d j t 提前 发车 起飞 开车 出发 距 前 天 日
    累计 售票 售票量 销量 已售"""
_AROUND_DAY = f"(?:{'|'.join(sorted(_DAY_WORDS.split(), key=len, reverse=True))}|[ _.()−–-])*+"
_DAY_COLUMN = re.compile(rf"{_AROUND_DAY}(\d{{1,5}})(?:\.0)?{_AROUND_DAY}")
_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]\s*$|[ _](?:in[ _])?(?:eur|usd|cny|rmb|gbp|chf|local)$")
_CHANGES_MEANING = re.compile(r"000|\bk\b|thousand|cent|pence|daily|last|\bly\b|week|off|[千万分]|去年|当日")
_DATE_PARTS = ("year|yr|yyyy|jahr|annee|年份?", "month|mon|mm|monat|mois|月份?", "dayofmonth|day|dd|tag|jour|日")
_WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


@dataclass(frozen=True, order=True)
class Candidate:
    """A column whose name is one of a field's. The likeliest sorts first."""

    vagueness: int  # the bars before that name in the table
    rank: int
    position: int


def candidates(kind: Kind, names: dict[int, str]) -> dict[str, list[Candidate]]:
    """By field, among the columns with these `names`."""
    found: dict[str, dict[int, Candidate]] = defaultdict(dict)
    for position, name in names.items():
        for spelling in spellings(name):
            for field, vagueness, rank in _index(kind).get(spelling, ()):
                found[field].setdefault(position, Candidate(vagueness, rank, position))
    return {field: sorted(columns.values()) for field, columns in found.items()}


def split_fields(kind: Kind, names: dict[int, str]) -> dict[str, list[int]]:
    """The columns that together make up a field: a date's year, month and day, or the seven days of the week."""
    by_stem: dict[str, dict[int, int]] = defaultdict(dict)
    for position, name in names.items():
        for part, words in enumerate(_DATE_PARTS):
            if found := re.fullmatch(f"(.*?)(?:date)?(?:{words})|(?:{words})of(.+)", plain(name)):
                by_stem[found[1] or found[2] or "departure"].setdefault(part, position)
    week = [at for day in _WEEK for at, name in names.items() if re.fullmatch(rf"{day}(?:\w*day)?", plain(name))]
    return ({"weekdays": week} if len(week) == len(_WEEK) else {}) | {
        field: [parts[part] for part in range(3)]
        for stem, parts in reversed(by_stem.items())
        if len(parts) == len(_DATE_PARTS)
        for field in candidates(kind, {0: f"{stem}date", 1: f"{stem}日期"})
        if field.endswith("_date")
    }


def lead(name: str) -> int | None:
    """The days before departure that head a column of a wide table."""
    found = _DAY_COLUMN.fullmatch(unicodedata.normalize("NFKC", name[:TEXT_LENGTH]).casefold().replace("\n", " "))
    return int(found[1]) if found else None


def positions(column: str, header: Header) -> list[int]:
    """Where the column is that the user names, by its name or as #3."""
    if exact := [position for position, name in enumerate(header) if name == column]:
        return exact
    if re.fullmatch(r"#[1-9][0-9]{0,3}", column):
        return [int(column[1:]) - 1] if int(column[1:]) <= len(header) else []
    return [position for position, name in enumerate(header) if plain(name) and plain(name) == plain(column)]


def plain(name: str) -> str:
    return re.sub(r"[^\w%]|_", "", unicodedata.normalize("NFKD", name[:TEXT_LENGTH]).casefold())


def says(name: str, pattern: str) -> bool:
    """Whether `pattern` is found in a name, taken as lower-case words with spaces between them."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|[\W_]+", " ", name[:TEXT_LENGTH].replace("%", " percent "))
    return bool(re.search(pattern, words.casefold().strip()))


def spellings(name: str) -> list[str]:
    """A column's name, then that without its unit, then each language of a name that is given in two."""
    name = unicodedata.normalize("NFKC", name[:TEXT_LENGTH]).casefold()
    forms = [plain(name.replace("#", "no") if name.endswith("#") else name)]
    if unit := _UNIT.search(name):
        if _CHANGES_MEANING.search(unit[0]):
            return forms
        name = name[: unit.start()]
        forms.append(plain(name))
    if halves := re.fullmatch(r"([\u4e00-\u9fff]+)[\s/]+([ -~]+)|([ -~]+?)[\s/]+([\u4e00-\u9fff]+)", name):
        forms += map(plain, filter(None, halves.groups()))
    return forms


@cache
def _index(kind: Kind) -> dict[str, list[tuple[str, int, int]]]:
    """The fields that each name can stand for, with its vagueness and rank among the names of that field."""
    index = defaultdict(list)
    for field, about in FIELDS[kind].items():
        for vagueness, names in enumerate(about.names.split("|")):
            for rank, name in enumerate(names.split()):
                index[plain(name)].append((field, vagueness, rank))
    return dict(index)
