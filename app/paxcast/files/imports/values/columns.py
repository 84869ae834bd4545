"""A column of texts as values. Its date order or decimal mark is one for the whole file, and is never guessed."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from paxcast.files.imports import limits
from paxcast.files.imports.values.parsers import CONVENTIONS, Parser
from paxcast.files.imports.values.words import Unreadable
from paxcast.files.imports.wording import quoted
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy

_REMEMBERED = 300_000  # texts
_USUALLY_ENOUGH = 2000  # rows, to show a convention
_TEXT = pl.col("text")
_IN_WORDS = {"point": "with a decimal point", "comma": "with a decimal comma"}


@dataclass(frozen=True)
class Ambiguity:
    """A text that both conventions read, each in its own way."""

    row: int
    text: str
    values: tuple[Any, Any]


class Column:
    """One field through all the blocks of a file.

    The first values that only one convention can read decide it. Until then the first convention stands in, and if
    that proves wrong for a value that was in `ambiguity`, the file must be read again.
    """

    def __init__(self, parser: Parser, convention: str | None) -> None:
        self.parser, self.convention, self.is_given = parser, convention, convention is not None
        self.conventions = CONVENTIONS[parser.choice] if parser.choice else ("",)
        self.ambiguity: Ambiguity | None = None
        self.has_both = False  # some values need the other convention
        self._has_neutral = False  # some values read the same in both
        self._typed_days: set[int] = set()  # the days of the month among timestamps
        self._outcomes: dict[tuple[str, str], object] = {}

    def read(self, text: pl.Series, rows: pl.Series) -> tuple[pl.Series, pl.Series | None]:
        """The values, and if any text is unreadable, the reason beside each that is."""
        cells = text.to_frame("text")
        if self.parser.simplify:
            distinct = cells.drop_nulls().unique()["text"]
            if self.parser.choice:
                self._typed_days.update(
                    distinct.str.extract(r"^\d{4}-\d\d-([0-9]{2}) 00:00:00$").drop_nulls().cast(int)
                )
            cells = _translated(
                text, distinct, distinct.to_frame().select(self.parser.simplify(_TEXT))["text"]
            ).to_frame("text")
        if self.parser.quick and self.parser.is_neutral:
            plain = cells.lazy().select(self.parser.quick(_TEXT, "")).collect().to_series()
            if plain.null_count() == text.null_count():
                self._has_neutral |= bool(plain.count())
                return plain, None
        if self.parser.choice and not self.convention:
            self._weigh(cells["text"].head(_USUALLY_ENOUGH), rows.head(_USUALLY_ENOUGH))
        if self.parser.choice and not self.convention and len(text) > _USUALLY_ENOUGH:
            self._weigh(cells["text"], rows)
        values, reasons = self._values(cells["text"], self.convention or self.conventions[0])
        if not reasons:
            return values, None
        reasons = {text: self._explain(text, reason) for text, reason in reasons.items()}
        return values, cells["text"].replace_strict(reasons, default=None, return_dtype=pl.String)

    @property
    def was_misread(self) -> bool:
        return self.ambiguity is not None and self.convention not in (None, self.conventions[0])

    def settle(self, others: Collection[str], separator: str, place: str) -> None:
        """Decide by the rest of the file what the column's own values leave in doubt, or refuse it."""
        if self.convention or not self.ambiguity or not self.parser.choice:
            return
        first, second = CONVENTIONS[self.parser.choice]
        if len(shown := set(others) & {first, second}) == 1:
            self.convention = shown.pop()
        elif self.parser.dtype == pl.Int32 and self._has_neutral:  # beside 688, a count of 1.000 is a thousand
            self.convention = first if self.ambiguity.values[0] > self.ambiguity.values[1] else second
        elif self.parser.choice == "decimal" and self._suggests_point(self.ambiguity.text, separator):
            self.convention = first
        else:
            readings = " or ".join(
                f"{_shown(value)} ({_IN_WORDS.get(convention, convention)})"
                for value, convention in zip(self.ambiguity.values, self.conventions, strict=True)
            )
            raise Invalid(
                f"The file is ambiguous at {place}: {quoted(self.ambiguity.text)} could be {quoted(readings, 100)}, "
                "and both fit the whole column.",
                Remedy("Say which", self.parser.choice, f"{first}|{second}"),
            )

    def check_dates(self, name: str) -> None:
        """Refuse dates that were all readable, but that taken together betray another order."""
        if self.parser.choice != "date_order" or self.is_given or not self.convention:
            return
        read = {
            text: day for (text, order), day in self._outcomes.items() if order == self.convention and type(day) is date
        }
        short = {text: day for text, day in read.items() if re.fullmatch(r"\s*\d\d(\W\d\d?){2}\s*", text)}
        rival = [day for text in short if type(day := self._outcome(text, "year-first")) is date]
        if rival and len(rival) == len(short) and max(rival) - min(rival) < max(short.values()) - min(short.values()):
            raise Invalid(
                f"The dates in column {name} are ambiguous: in {quoted(min(short))} the year could be first or last.",
                Remedy("Say which", "date_order", f"year-first|{self.convention}"),
            )
        # A spreadsheet set to the other order turns 03/04 into a date, the wrong one, and leaves 13/04 as text.
        if self._typed_days and read and max(self._typed_days) <= 12 < min(day.day for day in read.values()):
            raise Invalid(
                f"In column {name}, days up to 12 are dates and later ones are text, so a spreadsheet may have swapped "
                "their day and month.",
                Remedy("Import the file from which the workbook was made"),
                Remedy("Or accept the dates as they are", "date_order", self.convention),
            )
        if self.has_both:
            raise Invalid(
                f"Column {name} mixes day-first and month-first dates, so some could be either.",
                Remedy("Correct them, or choose", "date_order", "day-first|month-first"),
            )

    def _suggests_point(self, text: str, separator: str) -> bool:
        """A decimal comma goes neither with these currencies nor with commas between cells."""
        if re.search("[$£¥￥₹元]", text):
            return "," in text
        return separator == "," and ("," in text or not self._has_neutral)

    def _weigh(self, text: pl.Series, rows: pl.Series) -> None:
        distinct = text.drop_nulls().unique(maintain_order=True)
        first, second = (self._values(distinct, convention)[0] for convention in self.conventions)
        votes = [(one.is_not_null() & other.is_null()).sum() for one, other in [(first, second), (second, first)]]
        if any(votes):
            self.convention = self.conventions[votes[1] > votes[0]]
            return
        self._has_neutral |= (first == second).any()
        if not self.ambiguity and len(differing := (first != second).arg_true()):
            at = differing[0]
            self.ambiguity = Ambiguity(rows.filter(text == distinct[at])[0], distinct[at], (first[at], second[at]))

    def _values(self, text: pl.Series, convention: str) -> tuple[pl.Series, dict[str, str]]:
        """The values, and the reason for each distinct text that has none."""
        parser, rest, quick = self.parser, text, None
        if parser.quick:
            quick = text.to_frame().lazy().select(parser.quick(_TEXT, convention)).collect().to_series()
            if quick.null_count() == text.null_count():
                return quick, {}
            rest = text.filter(quick.is_null())
        distinct = rest.drop_nulls().unique()
        outcomes = {text: self._outcome(text, convention) for text in distinct.to_list()}
        reasons = {text: str(outcome) for text, outcome in outcomes.items() if isinstance(outcome, Unreadable)}
        parsed = pl.Series([None if text in reasons else value for text, value in outcomes.items()], dtype=parser.dtype)
        values = _translated(text, distinct, parsed)
        return values if quick is None else quick.fill_null(values), reasons

    def _outcome(self, text: str, convention: str) -> object:
        if (text, convention) not in self._outcomes:
            if self.parser.is_name:
                limits.check(len(self._outcomes), limits.NAMES, "names in a column", "Is it a column of ids?")
            elif len(self._outcomes) >= _REMEMBERED:
                self._outcomes.clear()
            try:
                self._outcomes[text, convention] = self.parser.parse(text, convention)
            except Unreadable as reason:
                self._outcomes[text, convention] = Unreadable(str(reason))  # without its traceback's memory
        return self._outcomes[text, convention]

    def _explain(self, text: str, reason: str) -> str:
        for other in self.conventions if self.convention else ():
            if not isinstance(self._outcome(text, other), Unreadable):
                self.has_both = True
                return f"{reason} when read {_IN_WORDS.get(str(self.convention), self.convention)}, like its column"
        return reason


def _translated(text: pl.Series, distinct: pl.Series, values: pl.Series) -> pl.Series:
    """For each text, the value beside it among `distinct`."""
    if values.dtype == pl.String and values.equals(distinct):
        return text
    if distinct.is_empty():
        return pl.Series(dtype=values.dtype).extend_constant(None, len(text))
    return text.replace_strict(distinct, values, default=None, return_dtype=values.dtype)


def _shown(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
