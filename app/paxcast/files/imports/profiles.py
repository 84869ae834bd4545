"""Saved ways of reading the files of one source."""

from sqlalchemy import Connection, delete, insert, select

from paxcast.files.imports.schemas import Options, Profile, Reading
from paxcast.files.imports.tables import profiles
from paxcast.platform.errors import Conflict, NotFound
from paxcast.platform.store.database import lock
from paxcast_models.errors import Remedy


def list_profiles(conn: Connection) -> list[Profile]:
    return [Profile(**row) for row in conn.execute(select(profiles).order_by(profiles.c.name)).mappings()]


def put(conn: Connection, name: str, reading: Reading) -> Profile:
    """Save a profile, in place of any of that name."""
    lock(conn, "import profiles")
    saved = _stated(reading)
    conn.execute(delete(profiles).filter_by(name=name))
    conn.execute(insert(profiles).values(name=name, reading=saved))
    return Profile(name=name, reading=Reading(**saved))


def check_name(conn: Connection, options: Options) -> None:
    """Refuse to save `options` over another profile, unless they say so."""
    if options.save_profile is None or options.replace_profile:
        return
    if conn.scalar(select(profiles.c.reading).filter_by(name=options.save_profile)) not in (None, _stated(options)):
        raise Conflict(
            f"There is another profile named {options.save_profile}.",
            Remedy("Choose another name, or replace it", "replace_profile"),
            field="save_profile",
        )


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
    if options.save_profile == options.profile:  # it is being added to
        given["replace_profile"] = True
    lists = {name: saved.get(name, []) + entries for name, entries in given.items() if isinstance(entries, list)}
    return Options(**saved | given | {name: list(dict.fromkeys(reversed(both)))[::-1] for name, both in lists.items()})


def _stated(reading: Reading) -> dict[str, object]:
    return reading.model_dump(include=set(Reading.model_fields), exclude_defaults=True)


def _missing(name: str) -> NotFound:
    return NotFound(f"There is no import profile named {name}.")
