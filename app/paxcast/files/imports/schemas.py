"""How to read a file, and what came of it."""

from collections.abc import Iterable
from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from paxcast.files.imports.wording import quoted
from paxcast.platform.jobs.schemas import JobSettings
from paxcast.platform.schemas import Day, Name, Strict

Pair = Annotated[str, StringConstraints(max_length=400, pattern=r"^[^\x00-\x1f]+=[^\x00-\x1f]*$")]
Pairs = Annotated[list[Pair], Field(max_length=2000)]


class Kind(StrEnum):
    SALES = "sales"
    BOOKINGS = "bookings"
    TRIPS = "trips"
    TIMETABLE = "timetable"
    FEATURES = "features"


_UNITS = {Kind.TRIPS: "trips", Kind.TIMETABLE: "departures", Kind.FEATURES: "feature rows"}


class Reading(Strict):
    """How to read the files of one source. A profile is a saved `Reading`."""

    map: Pairs = Field([], description="COLUMN=FIELD, or COLUMN= to leave one out.", examples=[["Zug=service"]])
    set: Pairs = Field([], description="FIELD=VALUE for every row.", examples=[["service=G1"]])
    cabin: Pairs = Field([], description="LETTERS=CABIN for booking letters.", examples=[["J,C,D=business"]])
    status: Pairs = Field([], description="WORDS=travelled or WORDS=refunded.", examples=[["X=refunded"]])
    date_order: Literal["day-first", "month-first", "year-first"] | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: Name | None = Field(None, description="Of a text file. By default it is detected.")
    sheet: Name | None = Field(None, description="Of a workbook: a sheet's name, or * for all that hold such data.")


class Options(Reading):
    profile: Name | None = Field(None, description="A saved way of reading, to which the other options add.")
    save_profile: Name | None = Field(None, description="Save this way of reading under a name.")
    replace_profile: bool = Field(False, description="Let `save_profile` replace another profile of that name.")
    dry_run: bool = Field(False, description="Report what would happen, and store nothing.")
    skip_bad_rows: bool = Field(False, description="Store the good rows and list the others.")
    extract_date: Day | None = Field(None, description="The last day that a booking log covers.")
    replace: bool = Field(False, description="Accept a booking log that looks partial beside the stored curves.")


class Profile(BaseModel):
    name: str
    reading: Reading


class Fault(BaseModel):
    sheet: str | None = None
    row: int = Field(description="As a spreadsheet numbers it. JSON, Parquet and Arrow rows count from 1.")
    column: str
    value: str | None = Field(None, description="Left out of the record of imports, which holds no passenger data.")
    reason: str

    def __str__(self) -> str:
        where = f"sheet {self.sheet}, row {self.row}" if self.sheet else f"row {self.row}"
        return f"{where}, column {self.column}: {quoted(self.value) + ' ' if self.value else ''}{self.reason}"


class FileColumn(BaseModel):
    name: str = Field(description="As `map` takes it.")
    samples: list[str] = Field(description="Its first few different values.")
    field: str | None = Field(description="What it is read as: a field, or a day of a wide table such as D-30.")


class Overwrite(BaseModel):
    series: str
    departure_date: date
    days_before: int
    old: int
    new: int


class Preview(BaseModel):
    """What a dry run saw, and would have stored."""

    columns: list[FileColumn] = []
    series_count: int = 0
    series: list[str] = Field([], description="The first twenty.")
    first_departure: date | None = None
    last_departure: date | None = None
    first_observed: date | None = None
    last_observed: date | None = None
    rows: list[dict[str, str | int | float | bool | None]] = Field([], description="The first five, as stored.")
    overwritten: list[Overwrite] = Field([], description="The first ten stored sales figures that would change.")


class Report(BaseModel):
    """`new`, `changed`, `unchanged` and `removed` count what is stored, such as trips; the others count rows."""

    id: int | None = Field(None, description="In the record of imports. A dry run has none.")
    kind: Kind
    source: str = Field(examples=["sales-2025-03-01.csv"])
    imported_at: datetime
    imported_by: str
    undone_at: datetime | None = Field(None, description="When it was taken back, if it was.")
    dry_run: bool
    rows: int
    new: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = Field(0, description="Trips that were refunded, or days that a booking log no longer has.")
    ignored: dict[str, int] = Field(description="By reason.", examples=[{"refunded or void": 1}])
    skipped: list[Fault] = Field(description="The first thousand faults in the rows that `skip_bad_rows` left out.")
    columns: dict[str, str] = Field(description="The source of each field.", examples=[{"service": "FLT_NO"}])
    unused_columns: list[str]
    formats: dict[str, str] = Field(examples=[{"file": "text, utf-8, separated by ';'", "fare": "decimal comma"}])
    notes: list[str] = Field(description="What deserves a look.")
    preview: Preview | None = Field(None, description="Only in a dry run, since it holds the file's values.")

    @property
    def unit(self) -> str:
        return _UNITS.get(self.kind, "observations")

    def summary(self) -> str:
        text = f"Read {self.rows:,} rows: {self.new:,} new {self.unit}, "
        text += f"{self.changed:,} changed, {self.unchanged:,} unchanged"
        text += f", {self.removed:,} removed." if self.removed else "."
        if self.ignored:
            text += f" Ignored: {'; '.join(f'{count:,} {reason}' for reason, count in self.ignored.items())}."
        return f"Dry run, nothing was stored. {text}" if self.dry_run else text


class ImportSettings(JobSettings):
    kind: Literal["import"] = "import"
    data: Kind
    sha256: str
    source: str
    options: Options


def pairs(entries: Iterable[str]) -> list[tuple[str, str]]:
    return [(left.strip(), right.strip()) for left, _, right in (entry.partition("=") for entry in entries)]


def translations(entries: Iterable[str]) -> dict[str, str]:
    """Entries such as `J,C=business`, by each word without case or padding."""
    from paxcast.data.sales.series import fold  # which brings polars

    return {fold(word): meaning for listed, meaning in pairs(entries) for word in listed.split(",")}
