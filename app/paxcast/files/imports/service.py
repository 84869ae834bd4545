"""Importing a file: all of it is read and checked first, and then stored in one transaction."""

import io
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import IO

from sqlalchemy import Connection

from paxcast.files.imports import preview, profiles, reader, records
from paxcast.files.imports.formats import detection
from paxcast.files.imports.job import IMPORT
from paxcast.files.imports.schemas import FileColumn, Kind, Options, Report
from paxcast.files.imports.wording import printable
from paxcast.platform import audit, clock, logs
from paxcast.platform.jobs import turns
from paxcast.platform.store.database import Database
from paxcast_models.progress import Progress, silent, stage

_SMALL_FILE = 64 << 10
_large_files = threading.BoundedSemaphore(2)  # bounds the memory that one process spends on imports


def import_file(
    db: Database, kind: Kind, file: IO[bytes], options: Options, source: str, progress: Progress = silent
) -> Report:
    """Store all of a seekable file, or nothing. `source` is its name in the record of imports."""
    if not options.dry_run:
        turns.wait(db, IMPORT)  # for the imports that were accepted before this one
    with _large_files if file.seek(0, io.SEEK_END) > _SMALL_FILE else nullcontext():
        store = prepare(db, kind, file, options, source, progress)
        with db.write() as conn:
            return store(conn)


def peek(db: Database, kind: Kind, file: IO[bytes], options: Options) -> list[FileColumn]:
    """A file's columns and the field that each would be read as, even if an import would refuse that mapping."""
    with db.read() as conn:
        options = profiles.apply(conn, options)
    return preview.file_columns(*reader.Reader(kind, options).peek(partial(detection.read, file)))


def prepare(
    db: Database, kind: Kind, file: IO[bytes], options: Options, source: str, progress: Progress
) -> Callable[[Connection], Report]:
    """Read and check a file, holding no lock. The function that comes back stores it."""
    with db.read() as conn:
        options = profiles.apply(conn, options)
        profiles.check_name(conn, options)
    source = printable(source)[:200]
    read = reader.read(kind, partial(detection.read, file), options, stage(progress, 0, 0.5))

    def store(conn: Connection) -> Report:
        # A dry run does the real work and takes it back, so its counts are those of the real import.
        with conn.begin_nested() if options.dry_run else nullcontext() as trial:
            counts = read.importer.store(conn, source, stage(progress, 0.5, 1))
            if trial:
                trial.rollback()
        report = _report(kind, source, options, read, counts)
        if not options.dry_run:
            report.id = records.add(conn, report)
            if options.save_profile:
                profiles.put(conn, options.save_profile, options)
        logs.event("import", kind=kind, rows=report.rows, dry_run=options.dry_run)
        return report

    return store


def _report(kind: Kind, source: str, options: Options, read: reader.Reader, counts: Counter[str]) -> Report:
    findings = read.findings
    findings.ignore(findings.bad_rows, "faulty")
    return Report(
        kind=kind,
        source=source,
        imported_at=clock.now(),
        imported_by=audit.actor.get(),
        dry_run=options.dry_run,
        rows=findings.rows,
        **dict(counts),
        ignored=findings.ignored,
        skipped=findings.faults,
        columns=read.layout.describe(),
        unused_columns=read.layout.unused,
        formats=findings.formats,
        notes=findings.notes,
        preview=read.importer.preview and read.importer.preview.model_copy(update={"columns": read.file_columns}),
    )
