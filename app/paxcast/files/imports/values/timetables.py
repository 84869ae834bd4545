"""Days of operation, stops, and whether a service runs."""

import re

from paxcast.data.sales.series import fold
from paxcast.files.imports.values import words
from paxcast.files.imports.values.words import Unreadable

_WEEK = "1234567"  # from Monday
_DAY_NAMES = [
    "monday montag lundi 一",
    "tuesday dienstag mardi 二",
    "wednesday mittwoch mercredi 三",
    "thursday donnerstag jeudi 四",
    "friday freitag vendredi 五",
    "saturday samstag samedi 六",
    "sunday sonntag dimanche 日 天",
]
_DAYS = {
    name[:length]: day
    for day, names in zip(_WEEK, _DAY_NAMES, strict=True)
    for name in names.split()
    for length in range(min(2, len(name)), len(name) + 1)
    if name[:length] != "di"  # Dienstag or dimanche
} | {"di": "2", "weekdays": "12345", "weekend": "67", "weekends": "67"}
_EVERY_DAY = {"daily", "all", "every day", "täglich", "每天", "每日"}
_BRITISH_DAYS = {"M": "1", "T": "2", "W": "3", "Th": "4", "F": "5", "S": "6", "Su": "7"}
_BRITISH_DAY = "Th|Su|[MTWFS]"
_RUNS = "scheduled operating operates operated running runs active planned confirmed ok geplant 正常 开行 执行"
_DOES_NOT_RUN = "cancelled canceled cancel cnl cxl withdrawn suspended ausfall annulé supprimé 取消 停运"


def weekdays(text: str) -> str | None:
    """ISO day numbers, from such as 1.3.5.., 1-5, X67, 1111100, MTWTF--, SX or Mon-Fri."""
    if (written := words.name(text)) is None:
        return None
    if written == "SO":
        raise Unreadable("may be Saturdays only or Sonntag; write Sat or Sun")
    if re.fullmatch(f"(?:{_BRITISH_DAY})+[OX]", written):  # those days only, or Monday to Saturday except them
        named = {_BRITISH_DAYS[day] for day in re.findall(_BRITISH_DAY, written)}
        return "".join(sorted(named if written.endswith("O") else set(_WEEK[:6]) - named)) or _no_days()
    written = fold(written)
    if written in _EVERY_DAY:
        return _WEEK
    if re.fullmatch(r"[01]{7}|[yn]{7}|[m._-][t._-][w._-][t._-][f._-][s._-]{2}", written):
        return "".join(day for day, mark in zip(_WEEK, written, strict=True) if mark not in "0n._-") or _no_days()
    written = re.sub(r"星期|周", "", written)
    written = re.sub(r"(?!x\d)[a-z]+|[一二三四五六日天]", lambda name: _DAYS.get(name[0], "?"), written)
    # Seven places, as in 1-3-5--, mark the days without service. Otherwise a dash joins the ends of a range.
    if not re.fullmatch("".join(f"[{day}._ -]" for day in _WEEK), written):
        written = re.sub(r"(?<![\d–-])([1-7]) ?[-–至] ?([1-7])(?![\d–-])", _days_between, written)
    if not re.fullmatch(r"x?[1-7 .,;/_、-]+", written):
        _no_days()
    return "".join(day for day in _WEEK if (day in written) != written.startswith("x")) or _no_days()


def stops(text: str) -> str | None:
    """As A>B>C. A hyphen parts only codes, since many stations have one in their name."""
    if (written := words.name(text)) is None:
        return None
    marks = ["-?>|→", r"[|;]", " [-–] ", ","] + ["-"] * bool(re.fullmatch(r"[A-Z0-9\u4e00-\u9fff-]+", written))
    mark = next((mark for mark in marks if re.search(mark, written)), ">")
    return ">".join(stop.strip() for stop in re.split(mark, written))


def status(text: str) -> str:
    return "scheduled" if fold(text) in _RUNS.split() else "cancelled" if fold(text) in _DOES_NOT_RUN.split() else text


def _days_between(ends: re.Match[str]) -> str:
    first, last = int(ends[1]), int(ends[2])
    return (_WEEK * 2)[first - 1 : last if last >= first else last + 7]


def _no_days() -> str:
    raise Unreadable("is not days of the week, such as 12345 or Mon-Fri")
