"""Which column holds which field."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from paxcast.files.imports import limits
from paxcast.files.imports.column_names import CUMULATIVE, HINTS, NAMES
from paxcast.files.imports.formats.blocks import Header, HeaderScore
from paxcast.files.imports.schemas import Kind, Reading, pairs
from paxcast.files.imports.values import dates
from paxcast.files.imports.wording import printable, quoted
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy

# Each of these needs one of its fields.
_REQUIRED: dict[Kind, list[tuple[str, ...]]] = {
    Kind.SALES: [("departure_date",), ("days_before", "snapshot_date"), ("cumulative_sales",)],
    Kind.BOOKINGS: [("departure_date",), ("booking_date",)],
    Kind.TRIPS: [("passenger_id",), ("departure_date",), ("fare", "ticket_total")],
}
_DAY_WORDS = """dbd dtd day days before prior out to minus departure dep seat seats ticket tickets sold sum net total
    cum cumulative sales bookings booked bkd pax at tag tage vor jour jours d j t 提前 发车 起飞 开车 出发 距 前 天 日
    累计 售票 售票量 销量 已售"""
_AROUND_DAY = f"(?:{'|'.join(sorted(_DAY_WORDS.split(), key=len, reverse=True))}|[ _.()−–-])*+"
_DAY_COLUMN = re.compile(rf"{_AROUND_DAY}(\d{{1,5}})(?:\.0)?{_AROUND_DAY}")
_DEPARTURE_DAY = re.compile("final|(?:发车|起飞|出发)?当[天日]|[dj]")
_POSITION = re.compile(
    r"(?:dcp|rrd|rd|snapshot|checkpoint|reading|point|week|wk|w|采集点)\d{1,3}|dcp(?:no|nbr|index|id)?"
)
_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]\s*$|[ _](?:in[ _])?(?:eur|usd|cny|rmb|gbp|chf|local)$")
_CHANGES_MEANING = re.compile(r"000|\bk\b|thousand|cent|pence|daily|last|\bly\b|week|off|[千万分]|去年|当日")


@dataclass
class Layout:
    """Fields by the position of their column. A wide table also has `days`: the name of the day in each position."""

    header: Header
    positions: dict[str, int] = field(default_factory=dict)
    constants: dict[str, str] = field(default_factory=dict)
    days: dict[int, str] = field(default_factory=dict)
    day_field: str = ""  # what those names are: "days_before" or "snapshot_date"
    mapped: set[str] = field(default_factory=set)  # the fields that the user chose
    ambiguous: list[str] = field(default_factory=list)  # the names that head several columns
    suspects: dict[str, str] = field(default_factory=dict)  # unknown names, with the field that each may stand for

    @property
    def fields(self) -> set[str]:
        return {*self.positions, *self.constants, *([self.day_field, "cumulative_sales"] if self.days else [])}

    @property
    def used(self) -> set[int]:
        return {*self.positions.values(), *self.days}

    @property
    def unused(self) -> list[str]:
        used = self.used
        return [printable(name[:100]) for position, name in enumerate(self.header) if name and position not in used]

    @property
    def says_cumulative(self) -> bool:
        """Whether the file or the user has said that its sales are running totals."""
        if "cumulative_sales" in self.mapped or "cumulative_sales" not in self.positions:
            return True
        return not _ranks(CUMULATIVE).keys().isdisjoint(_spellings(self.column("cumulative_sales")))

    def column(self, name: str) -> str:
        """What to call a field's column in a message."""
        return printable(self.header[self.positions[name]][:100]) if name in self.positions else name

    def describe(self) -> dict[str, str]:
        described = {name: self.column(name) for name in self.positions} | dict.fromkeys(self.constants, "(set)")
        if self.days:
            first, last = self.header[min(self.days)], self.header[max(self.days)]
            described["cumulative_sales"] = f"{len(self.days)} columns by {self.day_field}, {first} to {last}"
        return described


class Mapper:
    """Lays out the headers of one import, by the table of usual names and the user's own."""

    def __init__(self, kind: Kind, reading: Reading) -> None:
        self.kind, self.names = kind, NAMES[kind]
        self.constants = {self._field(name): value for name, value in pairs(reading.set)}
        self.chosen: dict[str, str] = {}
        for column, target in (entry.rsplit("=", 1) for entry in reading.map):
            if column.strip() in self.names and target.strip() and not self._is_target(target.strip()):
                column, target = target, column
            target = target.strip()
            self.chosen[column.strip()] = target if self._is_target(target) else self._field(target)

    def fit(self, header: Header) -> HeaderScore:
        layout = self.lay_out(header)
        return len(layout.positions) + bool(layout.days), len(layout.positions) + len(layout.days)

    def lay_out(self, header: Header) -> Layout:
        layout = Layout(header, constants=self.constants)
        free = {position: name for position, name in enumerate(header) if name}
        for column, target in self.chosen.items():
            for position in _positions(column, header):
                free.pop(position, None)
                if target in self.names:
                    layout.ambiguous += [header[position]] if target in layout.positions else []
                    layout.positions[target] = position
                    layout.mapped.add(target)
                elif target:
                    free[position] = target
        self._recognise(layout, free)
        if self.kind == Kind.SALES and layout.positions and not layout.fields & {"days_before", "snapshot_date"}:
            _find_days(layout, free)
        for fields, hint in HINTS[self.kind].items():
            if layout.fields.isdisjoint(fields):
                layout.suspects |= {name: fields[0] for name in free.values() if re.search(hint, _plain(name))}
        return layout

    def lacks(self, layout: Layout) -> list[str]:
        """The required fields that have no column. A list of refunds needs only ids and statuses."""
        if (
            "trip_id" in layout.fields
            and layout.fields & {"status", "refunded"}
            and "passenger_id" not in layout.fields
        ):
            return []
        return [" or ".join(choice) for choice in _REQUIRED[self.kind] if layout.fields.isdisjoint(choice)]

    def check(self, layout: Layout) -> None:
        header = layout.header
        if dates.is_day(layout.column("departure_date")):
            raise Invalid("The file has no row of column names. Add one above its first row.")
        if absent := [column for column, target in self.chosen.items() if target and not _positions(column, header)]:
            raise Invalid(f"The mapping names {_listed(absent)}, but the file's columns are {_listed(header)}.")
        if layout.ambiguous:
            raise Invalid(
                f"More than one column could be {_listed(layout.ambiguous)}.",
                Remedy("Leave one out, by its name or its position from the left", "map", "#3="),
            )
        if layout.constants and not layout.used:
            raise Invalid(f"None of the file's columns would be used: {_listed(header)}.")
        if lacking := self.lacks(layout):
            self._refuse_lack(header, lacking)
        for name, wanted in layout.suspects.items():
            raise Invalid(
                f"Column {quoted(name)} may hold {wanted}, which would change the result.",
                Remedy("Say so", "map", f"COLUMN={wanted}"),
                Remedy("Or leave it out", "map", "COLUMN="),
            )

    def _refuse_lack(self, header: Header, lacking: list[str]) -> None:
        if self.kind == Kind.SALES and (points := [name for name in header if _POSITION.fullmatch(_plain(name))]):
            raise Invalid(
                f"{quoted(points[0])} is a position among the data-collection points, not a number of days, and every "
                "carrier has its own.",
                Remedy("Map each such column to its days before departure", "map", "DCP1=D-63"),
                Remedy("Or add a column of days_before or snapshot_date"),
            )
        raise Invalid(
            f"No column was found for {'; '.join(lacking)}. The file's columns are {_listed(header)}.",
            Remedy("Name the right one", "map", "COLUMN=FIELD"),
            Remedy("Or give every row one value", "set", "FIELD=VALUE"),
        )

    def _recognise(self, layout: Layout, free: dict[int, str]) -> None:
        candidates = defaultdict(list)
        for position, name in free.items():
            for inexactness, spelling in enumerate(_spellings(name)):
                for wanted, rank in _index(self.kind).get(spelling, ()):
                    candidates[wanted].append((rank, inexactness, position))
        for wanted in self.names:
            ranked = sorted(found for found in candidates[wanted] if found[2] in free)
            if wanted in layout.fields or not ranked or _is_needless(wanted, layout):
                continue
            rank, inexactness, position = ranked[0]
            if (
                wanted == "fare"
                and "ticket_number" in layout.fields
                and position in (at for *_, at in candidates["ticket_total"])
            ):
                continue
            if any(other[:2] == (rank, inexactness) for other in ranked[1:] if other[2] != position):
                layout.ambiguous.append(free[position])
            layout.positions[wanted] = position
            del free[position]

    def _is_target(self, target: str) -> bool:
        return not target or target in self.names or (self.kind == Kind.SALES and _lead(target) is not None)

    def _field(self, name: str) -> str:
        if name not in self.names:
            raise Invalid(f"{self.kind.capitalize()} have no field {quoted(name)}, only {', '.join(self.names)}.")
        return name


def _is_needless(wanted: str, layout: Layout) -> bool:
    """Whether a better source of the same fact has been found."""
    better = {
        "route": {"origin", "destination"},
        "snapshot_date": {"days_before"},
        "days_before": {"snapshot_date"},
        "discount": {"discount_percent"},
        "discount_percent": {"discount"},
    }
    if wanted == "ticket_total" and "ticket_number" not in layout.fields:
        return "fare" in layout.fields
    return not layout.fields.isdisjoint(better.get(wanted, ()))


def _find_days(layout: Layout, free: dict[int, str]) -> None:
    """Find the columns of a wide table: one for each day before departure, or for each snapshot date."""
    snapshots = {position: name for position, name in free.items() if dates.is_day(name[:100])}
    leads = {at: str(lead) for at, name in free.items() if at not in snapshots and (lead := _lead(name)) is not None}
    if "0" not in leads.values() and leads:
        leads |= {position: "0" for position, name in free.items() if _DEPARTURE_DAY.fullmatch(_plain(name))}
    layout.days, layout.day_field = (
        (leads, "days_before") if len(leads) >= len(snapshots) else (snapshots, "snapshot_date")
    )
    if layout.days:
        layout.positions.pop("cumulative_sales", None)  # a row's total, beside its days
        times = Counter(layout.days.values())
        layout.ambiguous += [layout.header[position] for position, day in layout.days.items() if times[day] > 1]


def _lead(name: str) -> int | None:
    found = _DAY_COLUMN.fullmatch(
        unicodedata.normalize("NFKC", name[: limits.TEXT_LENGTH]).casefold().replace("\n", " ")
    )
    return int(found[1]) if found else None


def _positions(column: str, header: Header) -> list[int]:
    """Where the column is that the user names, by its name or as #3."""
    if exact := [position for position, name in enumerate(header) if name == column]:
        return exact
    if re.fullmatch(r"#[1-9][0-9]{0,3}", column):
        return [int(column[1:]) - 1] if int(column[1:]) <= len(header) else []
    return [position for position, name in enumerate(header) if _plain(name) and _plain(name) == _plain(column)]


def _plain(name: str) -> str:
    return re.sub(r"[^\w%]|_", "", unicodedata.normalize("NFKD", name[: limits.TEXT_LENGTH]).casefold())


def _spellings(name: str) -> list[str]:
    """A column's name, then that without its unit, then each language of a name that is given in two."""
    name = unicodedata.normalize("NFKC", name[: limits.TEXT_LENGTH]).casefold()
    spellings = [_plain(name.replace("#", "no") if name.endswith("#") else name)]
    if unit := _UNIT.search(name):
        if _CHANGES_MEANING.search(unit[0]):
            return spellings
        name = name[: unit.start()]
        spellings.append(_plain(name))
    if halves := re.fullmatch(r"([\u4e00-\u9fff]+)[\s/]+([ -~]+)|([ -~]+?)[\s/]+([\u4e00-\u9fff]+)", name):
        spellings += map(_plain, filter(None, halves.groups()))
    return spellings


def _ranks(names: str) -> dict[str, int]:
    return {_plain(name): rank for rank, name in reversed(list(enumerate(names.split())))}


@cache
def _index(kind: Kind) -> dict[str, list[tuple[str, int]]]:
    """The fields that each name can stand for, with its rank among the names of that field."""
    index = defaultdict(list)
    for wanted, names in NAMES[kind].items():
        for name, rank in _ranks(names).items():
            index[name].append((wanted, rank))
    return dict(index)


def _listed(names: Iterable[str]) -> str:
    shown = [quoted(name) for name in names if name]
    return ", ".join(shown[:30]) + (", …" if len(shown) > 30 else "") if shown else "none"
