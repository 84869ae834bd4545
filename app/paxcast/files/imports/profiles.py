"""Saved ways of reading the files of one source."""

from sqlalchemy import Connection, delete, insert, select

from paxcast.files.imports.schemas import Options, Profile, Reading
from paxcast.files.imports.tables import profiles
from paxcast.platform.errors import NotFound
from paxcast.platform.store.database import lock


def list_profiles(conn: Connection) -> list[Profile]:
    return [Profile(**row) for row in conn.execute(select(profiles).order_by(profiles.c.name)).mappings()]


def put(conn: Connection, name: str, reading: Reading) -> Profile:
    """Save a profile, in place of any of that name."""
    lock(conn, "import profiles")
    saved = reading.model_dump(include=set(Reading.model_fields), exclude_defaults=True)
    conn.execute(delete(profiles).filter_by(name=name))
    conn.execute(insert(profiles).values(name=name, reading=saved))
    return Profile(name=name, reading=Reading(**saved))


def remove(conn: Connection, name: str) -> None:
    if not conn.execute(delete(profiles).filter_by(name=name)).rowcount:
        raise _missing(name)


def apply(conn: Connection, options: Options) -> Options:
    """`options` laid over the profile that they name, if any."""
    if options.profile is None:
        return options
    saved = conn.scalar(select(profiles.c.reading).filter_by(name=options.profile))
    if saved is None:
        raise _missing(options.profile)
    given = options.model_dump(exclude_defaults=True, exclude={"profile"})
    lists = {name: saved.get(name, []) + entries for name, entries in given.items() if isinstance(entries, list)}
    return Options(**saved | given | {name: list(dict.fromkeys(reversed(both)))[::-1] for name, both in lists.items()})


def _missing(name: str) -> NotFound:
    return NotFound(f"There is no import profile named {name}.")
