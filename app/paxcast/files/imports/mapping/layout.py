"""The mapping of one table, and the questions that it leaves open."""

from dataclasses import dataclass, field

from paxcast.files.imports.fields import SERIES
from paxcast.files.imports.formats.blocks import Header
from paxcast.files.imports.mapping import headers
from paxcast.files.imports.schemas import Kind
from paxcast.files.imports.wording import printable, quoted
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy

_LONGEST_NAME = 100  # in a message


@dataclass
class Layout:
    """Fields by the position of their column. A wide table also has `days`: the name of the day in each position."""

    kind: Kind
    header: Header = ()
    positions: dict[str, int] = field(default_factory=dict)
    constants: dict[str, str] = field(default_factory=dict)
    split_fields: dict[str, list[int]] = field(default_factory=dict)  # a date's parts, weekdays, or kinds of seats
    days: dict[int, str] = field(default_factory=dict)
    day_field: str = ""  # what those names are: "days_before" or "snapshot_date"
    mapped: set[str] = field(default_factory=set)  # the fields that the user chose
    left_out: set[int] = field(default_factory=set)  # by the user
    placeholder_ids: list[str] = field(default_factory=list)  # they stand for no passenger
    parsers: dict[str, str] = field(default_factory=dict)  # for the fields whose values call for another than their own
    has_status_dates: bool = False  # the dates of cancellation are those of any status
    questions: dict[int, tuple[str, list[Remedy]]] = field(default_factory=dict)  # by column

    @property
    def fields(self) -> set[str]:
        wide = [self.day_field, "cumulative_sales"] if self.days else []
        return {*self.positions, *self.constants, *self.split_fields, *wide}

    @property
    def used(self) -> set[int]:
        return {*self.positions.values(), *self.days, *(at for parts in self.split_fields.values() for at in parts)}

    @property
    def leftovers(self) -> list[int]:
        """The columns that would be left out without the user having said so."""
        return sorted(set(range(len(self.header))) - self.used - self.left_out)

    @property
    def unused(self) -> list[str]:
        return [self.name(at) for at in sorted({*self.leftovers, *self.left_out}) if self.header[at]]

    def series_columns(self, *fields: str) -> list[int]:
        """Those of the series, and of these `fields`."""
        whole = [at for name, at in self.positions.items() if name in (*SERIES, *fields)]
        return whole + [at for name in fields for at in self.split_fields.get(name, ())]

    def is_guess(self, field: str) -> bool:
        """Whether Paxcast chose the field's column."""
        return field in self.positions and field not in self.mapped

    def has_own_name(self, field: str) -> bool:
        return field in self.positions and headers.plain(field) in headers.spellings(self.column(field))

    def name(self, position: int) -> str:
        """A column as the user can name it in a mapping."""
        name = self.header[position]
        is_usable = name and name == printable(name[:_LONGEST_NAME]).strip() and self.header.count(name) == 1
        return name if is_usable else f"#{position + 1}"

    def column(self, field: str) -> str:
        """What to call a field's column in a message."""
        if field in self.split_fields:
            return " + ".join(map(self.name, self.split_fields[field]))
        if field not in self.positions:
            return field
        return printable(self.header[self.positions[field]][:_LONGEST_NAME]) or self.name(self.positions[field])

    def describe(self) -> dict[str, str]:
        described = dict.fromkeys(self.constants, "(set)")
        described |= {field: self.column(field) for field in (*self.positions, *self.split_fields)}
        if self.days:
            first, last = self.header[min(self.days)], self.header[max(self.days)]
            described["cumulative_sales"] = f"{len(self.days)} columns by {self.day_field}, {first} to {last}"
        return described

    def assign(self, field: str, position: int) -> None:
        """Give `field` that column, in place of any other use of either."""
        self.positions = {name: at for name, at in self.positions.items() if at != position} | {field: position}

    def remedy(self, advice: str, position: int, field: str = "") -> Remedy:
        """Map the column to `field`, or leave it out."""
        return Remedy(advice, "map", f"{self.name(position)}={field}")

    def ask(self, position: int, doubt: str, *remedies: Remedy) -> None:
        """`doubt` ends a sentence that starts with the column."""
        name = quoted(self.header[position] or self.name(position))
        self.questions.setdefault(position, (f"Column {name} {doubt}.", list(remedies)))

    def refuse_questions(self) -> None:
        if self.questions:
            doubts, remedies = zip(*self.questions.values(), strict=True)
            raise Invalid("\n".join(doubts), *dict.fromkeys(remedy for choices in remedies for remedy in choices))
