"""An import in the background. Its file travels through the database, so workers need no shared disk."""

import hashlib
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO

from sqlalchemy import Connection, insert, select

from paxcast.files.imports import profiles, records
from paxcast.files.imports.schemas import ImportSettings, Kind, Options
from paxcast.files.imports.wording import printable, without_quoted
from paxcast.platform.errors import Invalid, NotFound
from paxcast.platform.jobs import service as jobs
from paxcast.platform.jobs.context import Job, JobKind, Save
from paxcast.platform.jobs.schemas import JobRecord
from paxcast.platform.jobs.tables import uploads
from paxcast_models.errors import PaxcastError

_PIECE = 4 << 20


def submit(conn: Connection, kind: Kind, file: IO[bytes], options: Options, source: str) -> JobRecord:
    """Queue the import of `file`. Sending the same again while it is unfinished joins it."""
    digest = hashlib.sha256()
    for piece in _pieces(file):
        digest.update(piece)
    options = profiles.apply(conn, options)
    profiles.check_name(conn, options)
    settings = ImportSettings(data=kind, sha256=digest.hexdigest(), source=printable(source)[:200], options=options)
    job = jobs.submit(conn, settings, in_order=True)
    if not conn.execute(select(uploads.c.position).filter_by(job_id=job.id).limit(1)).first():
        for position, piece in enumerate(_pieces(file)):
            conn.execute(insert(uploads), {"job_id": job.id, "position": position, "content": piece})
    return job


def get(conn: Connection, job_id: str) -> JobRecord:
    job = jobs.get(conn, job_id)
    if job.kind != "import":
        raise NotFound("There is no such import job.")
    return job


def run(job: Job, settings: ImportSettings) -> Save:
    from paxcast.files.imports import service

    with tempfile.TemporaryFile() as file, _impersonal_refusals():
        with job.db.read() as conn:
            pieces = select(uploads.c.content).filter_by(job_id=job.id).order_by(uploads.c.position)
            file.writelines(conn.scalars(pieces.execution_options(yield_per=1)))
        store = service.prepare(job.db, settings.data, file, settings.options, settings.source, job.progress)

    def save(conn: Connection) -> Mapping[str, object]:
        with _impersonal_refusals():
            return records.impersonal(store(conn)).model_dump(mode="json")

    return save


IMPORT = JobKind(ImportSettings, run)


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(lambda: file.read(_PIECE), b"")


@contextmanager
def _impersonal_refusals() -> Iterator[None]:
    """A job's reason is stored, so it names rows and columns but quotes no cell."""
    try:
        yield
    except PaxcastError as error:
        raise Invalid(without_quoted(error.message), *error.remedies) from None
