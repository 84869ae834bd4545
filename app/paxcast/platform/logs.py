"""Logs as JSON lines that are safe to ship: no keys, passwords or passenger data."""

import errno
import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_log = logging.getLogger("paxcast")


def event(name: str, error: BaseException | None = None, **fields: object) -> None:
    _log.log(logging.ERROR if error else logging.INFO, name, exc_info=error, extra={"fields": fields})


def error_code(error: BaseException) -> str | None:
    """The database's or the system's own name for a failure. Unlike its message, this quotes no data."""
    if isinstance(error, OSError):
        return errno.errorcode.get(error.errno or 0)
    cause = getattr(error, "orig", error)
    return getattr(cause, "sqlstate", None) or getattr(cause, "sqlite_errorname", None)


def level() -> int:
    return _log.getEffectiveLevel()


def configure(level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    _log.setLevel(level)
    queue_log = logging.getLogger("dbos")  # DBOS adds a plain-text handler unless it finds one
    queue_log.handlers, queue_log.propagate = [handler], False
    handler.setLevel(level)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's message may quote the data that caused it, so only its type, code and place are logged.
            line["error"], line["code"] = type(error).__name__, error_code(error)
            line["stack"] = [f"{at.filename}:{at.lineno} {at.name}" for at in traceback.extract_tb(error.__traceback__)]
        return json.dumps({name: value for name, value in line.items() if value is not None}, default=str)
