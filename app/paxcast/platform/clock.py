"""The time, as the service sees it."""

from datetime import UTC, date, datetime


def now() -> datetime:
    return datetime.now(UTC)


def today() -> date:
    """The date in the server's time zone, which `TZ` sets."""
    return now().astimezone().date()
