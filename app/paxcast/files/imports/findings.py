"""What reading a file turns up beside its data: faults, rows that are left out, and things to look at."""

from collections import Counter

import polars as pl

from paxcast.files.imports.schemas import Fault
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy

MOST_LISTED = 1000
SHEET_STRIDE = 1 << 32
"""A frame's `row` is the row's own number, plus this for each sheet before its own."""

_MOST_IN_MESSAGE = 20


class Findings:
    def __init__(self, skip_bad_rows: bool) -> None:
        self.skip_bad_rows = skip_bad_rows
        self.rows = self.bad_rows = 0
        self.sheets: list[str] = []
        self.faults: list[Fault] = []
        self.ignored: Counter[str] = Counter()
        self.formats: dict[str, str] = {}
        self.notes: list[str] = []
        self._remedies: list[Remedy] = []

    def reject(self, faults: pl.DataFrame) -> None:
        """Take the `row`, `column`, `value` and `reason` of each fault."""
        self.bad_rows += faults["row"].n_unique()
        listed = faults.select("row", "column", "value", "reason").sort("row", maintain_order=True)
        for row, column, value, reason in listed.head(MOST_LISTED - len(self.faults)).iter_rows():
            sheet, number = self._locate(row)
            self.faults.append(
                Fault(sheet=sheet, row=number, column=column, value=value and value[:200], reason=reason)
            )

    def advise(self, remedy: Remedy | None) -> None:
        """Offer `remedy` if the file is refused for its faults."""
        if remedy and remedy not in self._remedies:
            self._remedies.append(remedy)

    def ignore(self, count: int, reason: str) -> None:
        if count:
            self.ignored[reason] += count

    def place(self, row: int) -> str:
        sheet, number = self._locate(row)
        return f"sheet {sheet}, row {number}" if sheet else f"row {number}"

    @property
    def is_full(self) -> bool:
        """Whether the file will be refused, and reading on would list nothing more."""
        return len(self.faults) >= MOST_LISTED and not self.skip_bad_rows

    def refuse_faults(self) -> None:
        if not self.faults or self.skip_bad_rows:
            return
        count = f"{'At least ' * self.is_full}{self.bad_rows:,} {'row is' if self.bad_rows == 1 else 'rows are'}"
        lines = [f"{count} faulty, so nothing was stored:", *(f"  {fault}" for fault in self.faults[:_MOST_IN_MESSAGE])]
        if len(self.faults) > _MOST_IN_MESSAGE:
            lines.append("  and more.")
        skip = Remedy("Correct the file, or leave such rows out", "skip_bad_rows")
        errors = [fault.model_dump(exclude_none=True) for fault in self.faults]
        raise Invalid("\n".join(lines), *self._remedies, skip, errors=errors)

    def _locate(self, row: int) -> tuple[str | None, int]:
        sheet, number = divmod(row, SHEET_STRIDE)
        return self.sheets[sheet] if len(self.sheets) > 1 else None, number
