"""What the database's and the disk's failures mean to the user."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import exc

from paxcast.platform import logs
from paxcast.platform.errors import Conflict, Refusal, Unavailable
from paxcast.platform.store.postgres import OWN_SCHEMA
from paxcast_models.errors import PaxcastError, Remedy


class Restoring(Unavailable):
    def __init__(self) -> None:
        super().__init__("The store is incomplete, as while it is being restored. Try again shortly.")


class DiskFull(Unavailable):
    def __init__(self, disk: str = "The database's disk") -> None:
        super().__init__(f"{disk} is full.", Remedy("Free some space and try again"))


OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, Restoring)
"""The database is down, locked or out of connections: the same request may succeed later."""

_NO_SPACE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


def explain(error: BaseException) -> Refusal | None:
    """The refusal for a failure whose cause is known and that waiting does not mend."""
    if isinstance(error, PaxcastError):
        return None
    if isinstance(error, OSError) and error.errno in _NO_SPACE:
        return DiskFull("The disk that holds temporary files, or the file being written,")
    match logs.error_code(error):  # PostgreSQL's SQLSTATE, or SQLite's name
        case "53100" | "SQLITE_FULL" | "SQLITE_IOERR_SHMSIZE":
            return DiskFull()
        case "SQLITE_IOERR_WRITE":
            return DiskFull("The database's disk is failing, or it or its quota")
        case "25006" | "SQLITE_READONLY" | "SQLITE_READONLY_DIRECTORY":
            return Unavailable("The database is read-only.", Remedy("Connect to one that Paxcast may write to"))
        case "42501":
            return Unavailable("The database denies Paxcast's role a permission that it needs.", OWN_SCHEMA)
        case "42P07":
            return Conflict("Another program has a table with a name that Paxcast needs.", OWN_SCHEMA)
        case "SQLITE_NOTADB" | "SQLITE_CORRUPT":
            return Unavailable("The file is not a SQLite database, or it is damaged.", Remedy("Restore a backup"))
    cause = error.__cause__ or error.__context__
    return explain(cause) if cause else None


@contextmanager
def explained() -> Iterator[None]:
    """Log the database's and the disk's failures, and raise them as refusals."""
    try:
        yield
    except PaxcastError:
        raise
    except Exception as error:
        refusal = explain(error)
        if refusal is None and isinstance(error, (*OUTAGES, sqlite3.OperationalError)):
            refusal = Unavailable("The database is unavailable or busy. Try again shortly.")
        if refusal is None:
            raise
        logs.event("storage failed", error, cause=refusal.message)
        raise refusal from error
