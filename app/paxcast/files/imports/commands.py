"""`paxcast import` and `paxcast imports`."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from paxcast.platform.terminal import day_option, print_table, progress_bar, reading, writing

if TYPE_CHECKING:
    from paxcast.files.imports.schemas import Report

load = typer.Typer(help="Read a file. All of it is stored, or nothing.")
history = typer.Typer(help="The record of imports, and saved profiles.")

_KINDS = {
    "sales": "Cumulative sales: a row for each departure and day, or a column for each day.",
    "bookings": "A log with a row for each ticket. It replaces the curves of the departures that it names.",
    "trips": "Passengers' trips. Overlapping extracts add nothing twice.",
    "timetable": "When services run, with their stops and capacity: single dates, or ranges with weekdays.",
    "features": "A dated row of features for each passenger, such as a member table.",
}


def _option(name: str, metavar: str, description: str) -> object:
    return typer.Option(name, metavar=metavar, help=description)


def _import_command(kind: str) -> Callable[..., None]:
    is_log = kind == "bookings"

    def command(
        file: Annotated[Path, typer.Argument(help="CSV, XLSX, XLS, Parquet, Arrow or JSON; - for standard input.")],
        map_: Annotated[list[str] | None, _option("--map", "COLUMN=FIELD", "COLUMN= leaves a column out.")] = None,
        set_: Annotated[list[str] | None, _option("--set", "FIELD=VALUE", "One value for every row.")] = None,
        cabin: Annotated[list[str] | None, _option("--cabin", "J,C=CABIN", "The cabin of booking letters.")] = None,
        status: Annotated[list[str] | None, _option("--status", "WORD=MEANING", "travelled or refunded.")] = None,
        date_order: Annotated[
            str | None, _option("--date-order", "ORDER", "day-first, month-first or year-first.")
        ] = None,
        decimal: Annotated[str | None, _option("--decimal", "MARK", "point or comma.")] = None,
        encoding: Annotated[str | None, _option("--encoding", "NAME", "By default it is detected.")] = None,
        sheet: Annotated[str | None, _option("--sheet", "NAME", "A workbook's sheet, or * for all.")] = None,
        profile: Annotated[str | None, _option("--profile", "NAME", "Read as this saved profile says.")] = None,
        save_profile: Annotated[str | None, _option("--save-profile", "NAME", "Save the options above.")] = None,
        replace_profile: Annotated[bool, typer.Option("--replace-profile", help="Save them over another.")] = False,
        dry_run: Annotated[bool, typer.Option("--dry-run", help="Report what would happen; store nothing.")] = False,
        skip_bad_rows: Annotated[bool, typer.Option("--skip-bad-rows", help="Store the rest, and list them.")] = False,
        extract_date: Annotated[date | None, day_option("The last day that a booking log covers.")] = None,
        replace: Annotated[bool, typer.Option("--replace", help="Accept a partial log.", hidden=not is_log)] = False,
    ) -> None:
        given = {name.rstrip("_"): value for name, value in locals().items() if value and name not in ("file", "kind")}
        from paxcast.files.imports import service
        from paxcast.files.imports.schemas import Kind, Options
        from paxcast.platform.store.database import open_database

        options = Options(**given)
        with _opened(file) as content, open_database() as db, progress_bar() as progress:
            report = service.import_file(db, Kind(kind), content, options, file.name, progress)
        _show(report)

    return command


for _kind, _description in _KINDS.items():
    load.command(_kind, help=_description)(_import_command(_kind))


@history.command("list")
def list_imports(limit: int = 20) -> None:
    """Show the latest imports."""
    from paxcast.files.imports import records
    from paxcast.platform.schemas import Page

    with reading() as conn:
        reports = records.list_imports(conn, Page(limit=limit))
    counts = ("rows", "new", "changed", "unchanged", "removed", "ignored")
    print_table(reports, "id", "imported_at", "kind", "source", *counts, "undone_at")


@history.command("profiles")
def list_profiles() -> None:
    """Show the saved profiles."""
    from paxcast.files.imports import profiles

    with reading() as conn:
        for profile in profiles.list_profiles(conn):
            typer.echo(f"{profile.name}: {profile.reading.model_dump_json(exclude_defaults=True)}")


@history.command()
def remove_profile(name: str) -> None:
    """Remove a saved profile."""
    from paxcast.files.imports import profiles

    with writing() as conn:
        profiles.remove(conn, name)


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    """A file that can be read more than once, even if `path` is a pipe."""
    from paxcast.platform.errors import Invalid

    try:
        file = sys.stdin.buffer if str(path) == "-" else path.open("rb")
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from error
    with file, tempfile.TemporaryFile() as copy:
        if not file.seekable():
            shutil.copyfileobj(file, copy)
        yield file if file.seekable() else copy


def _show(report: "Report") -> None:
    lines = [report.summary(), "Columns:", *(f"  {field} <- {column}" for field, column in report.columns.items())]
    if report.unused_columns:
        lines.append(f"Columns not used: {', '.join(report.unused_columns)}.")
    lines += ["Formats:", *(f"  {name}: {chosen}" for name, chosen in report.formats.items())]
    if shown := report.preview:
        if shown.series_count:
            more = ", …" * (shown.series_count > len(shown.series))
            lines.append(
                f"{shown.series_count:,} series: {', '.join(name or '(no name)' for name in shown.series)}{more}"
            )
        if shown.first_departure:
            lines.append(f"Departures from {shown.first_departure} to {shown.last_departure}.")
        lines += [
            f"Would change {row.series} on {row.departure_date}, day {row.days_before}: {row.old:,} to {row.new:,}"
            for row in shown.overwritten
        ]
    lines += [f"Skipped {fault}" for fault in report.skipped]
    typer.echo("\n".join([*lines, *(f"Note: {note}" for note in report.notes)]))
