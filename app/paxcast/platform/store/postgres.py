"""PostgreSQL as others have set it up: with any defaults, in one schema of many, and behind a pooler."""

from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine

from paxcast.platform.errors import Conflict
from paxcast_models.errors import Remedy

OWN_SCHEMA = Remedy("Give Paxcast's role a schema of its own, with CREATE SCHEMA AUTHORIZATION and the role's name")

_SETTINGS = {
    "DateStyle": "ISO, YMD",
    "IntervalStyle": "postgres",
    "TimeZone": "UTC",
    "extra_float_digits": "1",
    "array_nulls": "on",
    "statement_timeout": "0",
    "lock_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
}
_ENTER = f"""
    SELECT to_regclass(quote_ident(%(schema)s) || '.pk_revisions')::oid,
        set_config('search_path', quote_ident(%(schema)s), true),
        CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END,
        {", ".join(f"set_config('{name}', '{value}', true)" for name, value in _SETTINGS.items())}
"""
_FIND_SCHEMA = """
    SELECT coalesce(
        (SELECT nspname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
         WHERE pg_class.oid = to_regclass('derived_frames') AND has_table_privilege(pg_class.oid, 'SELECT')),
        current_schema())
"""


def engine(url: URL, isolation: str, **options: Any) -> Engine:
    # Nothing is prepared, since behind a pooler the next transaction may run in another session.
    arguments = {"client_encoding": "utf8", "prepare_threshold": None, "connect_timeout": 3}
    arguments = {name: value for name, value in arguments.items() if name not in url.query}
    return create_engine(url, isolation_level=isolation, pool_pre_ping=True, connect_args=arguments, **options)


def find_schema(conn: Connection) -> str:
    """The schema on the search path that holds this role's store, or else the one in which to make it."""
    schema: str | None = conn.exec_driver_sql(_FIND_SCHEMA).scalar()
    if schema is None:
        raise Conflict("The search path names no schema that this role can use.", OWN_SCHEMA)
    return schema


def enter(conn: Connection, schema: str) -> int | None:
    """Set what Paxcast relies on, for this transaction alone, and return the store's generation.

    That is the oid of a primary key. A restore drops keys before any table and makes them anew after the last row,
    so there is none while the store is incomplete, and another afterwards.
    """
    generation: int | None = conn.exec_driver_sql(_ENTER, {"schema": schema}).scalar()
    return generation


def require_utf8(conn: Connection) -> None:
    if (encoding := conn.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
        raise Conflict(
            f"The database's encoding is {encoding}, which cannot hold every name.",
            Remedy("Make one with CREATE DATABASE paxcast ENCODING 'UTF8' TEMPLATE template0"),
        )
