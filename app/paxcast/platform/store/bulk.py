"""Moving many rows between frames and tables, by the fastest way that each database has."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from paxcast.platform.store.schema import Moment

_ROWS_PER_WRITE = 50_000
_DTYPES: dict[type, pl.DataType] = {
    sa.Boolean: pl.Boolean(),
    sa.Integer: pl.Int64(),
    sa.Float: pl.Float64(),
    sa.String: pl.String(),
    sa.LargeBinary: pl.Binary(),
    sa.Date: pl.Date(),
    Moment: pl.Datetime("us", "UTC"),
}


def read(conn: sa.Connection, select: sa.Select[*tuple[Any, ...]]) -> pl.DataFrame:
    """The rows of `select` as a frame, typed by its columns even when it is empty."""
    pairs = zip(select.selected_columns.items(), read_lists(conn, select), strict=True)
    return pl.DataFrame([_series(name, values, column.type) for (name, column), values in pairs])


def read_lists(conn: sa.Connection, select: sa.Select[*tuple[Any, ...]]) -> list[list[Any]]:
    """One list per column of `select`, holding the driver's own values: on SQLite, dates are ISO text."""
    if _is_postgres(conn):
        sa.event.listen(conn, "before_cursor_execute", _fetch_in_binary, once=True)
    with conn.execute(select) as result:
        assert result.cursor is not None
        rows = result.cursor.fetchall()
    return [list(map(itemgetter(position), rows)) for position in range(len(select.selected_columns))]


def among(conn: sa.Connection, keys: pl.DataFrame, *columns: sa.Column[Any]) -> sa.ColumnElement[bool]:
    """A condition that `columns` equal some row of `keys`. Any number of rows travel as one JSON parameter."""
    named = keys.select(pl.nth(position).alias(f"k{position}") for position in range(len(columns)))
    document = sa.literal(named.write_json(), sa.Text)
    if _is_postgres(conn):
        fields = [sa.column(name, column.type) for name, column in zip(named.columns, columns, strict=True)]
        records = sa.func.json_to_recordset(sa.cast(document, sa.JSON)).table_valued(*fields)
        return sa.tuple_(*columns).in_(sa.select(records.render_derived(with_types=True)))
    value = sa.func.json_each(document).table_valued("value").c.value
    return sa.tuple_(*columns).in_(sa.select(*(sa.func.json_extract(value, f"$.{name}") for name in named.columns)))


def insert(conn: sa.Connection, table: sa.Table, frame: pl.DataFrame) -> None:
    """Add rows that are known to be new. Rows in key order go in fastest."""
    if _is_postgres(conn):
        _copy(conn, table.name, frame)
    else:
        _execute_many(conn, table.name, frame, "")


def upsert(conn: sa.Connection, table: sa.Table, frame: pl.DataFrame) -> None:
    """Add rows, or overwrite those with the same primary key. `frame` holds each key once."""
    if frame.is_empty():
        return
    key = table.primary_key.columns.keys()
    updates = ", ".join(f'"{name}" = excluded."{name}"' for name in frame.columns if name not in key)
    on_conflict = f"ON CONFLICT ({_quoted(key)}) DO {f'UPDATE SET {updates}' if updates else 'NOTHING'}"
    frame = frame.sort(key)  # a fixed order of row locks, and neighbouring index pages
    if not _is_postgres(conn):
        _execute_many(conn, table.name, frame, on_conflict)
        return
    # A column travels as one array, which needs no staging table and so no right to make one.
    types = (table.c[name].type.compile(conn.dialect).partition(" COLLATE")[0] for name in frame.columns)
    arrays = ", ".join(f"%s::{name}[]" for name in types)
    statement = f'INSERT INTO "{table.name}" ({_quoted(frame.columns)}) SELECT * FROM unnest({arrays}) {on_conflict}'
    for part in frame.iter_slices(_ROWS_PER_WRITE):
        conn.exec_driver_sql(statement, _as_arrays(part))


def _is_postgres(conn: sa.Connection) -> bool:
    return conn.dialect.name == "postgresql"


def _quoted(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _fetch_in_binary(conn: sa.Connection, cursor: Any, *_: object) -> None:
    cursor.format = conn.dialect.loaded_dbapi.pq.Format.BINARY


def _series(name: str, values: list[Any], column_type: object) -> pl.Series:
    dtype = next(dtype for kind, dtype in _DTYPES.items() if isinstance(column_type, kind))
    if not dtype.is_temporal() and dtype != pl.Boolean:
        return pl.Series(name, values, dtype, strict=False)
    series = pl.Series(name, values)
    if series.dtype == pl.String:
        return series.str.strptime(pl.Date if dtype == pl.Date else pl.Datetime).cast(dtype)
    return series.cast(dtype)


def _with_dates_as_text(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(
        pl.col(pl.Date).cast(pl.String), pl.selectors.datetime().dt.to_string("%Y-%m-%d %H:%M:%S%.6f")
    )


def _as_arrays(frame: pl.DataFrame) -> tuple[str, ...]:
    """Each column as the text of a PostgreSQL array."""

    def element(name: str, dtype: pl.DataType) -> pl.Expr:
        if dtype == pl.Binary:
            return pl.format(r'"\\x{}"', pl.col(name).bin.encode("hex"))
        text = pl.col(name).cast(pl.String)
        return text if dtype.is_numeric() else pl.format('"{}"', text.str.replace_many(["\\", '"'], [r"\\", r"\""]))

    frame = _with_dates_as_text(frame)
    joined = (element(name, dtype).fill_null("NULL").str.join(",").alias(name) for name, dtype in frame.schema.items())
    return tuple(f"{{{elements}}}" for elements in frame.select(joined).row(0))


def _execute_many(conn: sa.Connection, table: str, frame: pl.DataFrame, on_conflict: str) -> None:
    marks = ", ".join("?" * frame.width)
    statement = f'INSERT INTO "{table}" ({_quoted(frame.columns)}) VALUES ({marks}) {on_conflict}'
    for part in frame.iter_slices(_ROWS_PER_WRITE):
        conn.exec_driver_sql(statement, _with_dates_as_text(part).rows())


def _copy(conn: sa.Connection, table: str, frame: pl.DataFrame) -> None:
    if frame.is_empty():
        return
    statement = f'COPY "{table}" ({_quoted(frame.columns)}) FROM STDIN (FORMAT csv)'
    binary = [name for name, dtype in frame.schema.items() if dtype == pl.Binary]
    in_hex = [("\\x" + pl.col(name).bin.encode("hex")).alias(name) for name in binary]
    driver: Any = conn.connection.driver_connection
    try:
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            for part in frame.iter_slices(_ROWS_PER_WRITE):
                text = _with_dates_as_text(part).with_columns(in_hex)
                copy.write(text.write_csv(include_header=False, quote_style="non_numeric"))
    except conn.dialect.loaded_dbapi.Error as error:
        # COPY bypasses SQLAlchemy, whose errors are what callers handle.
        if driver.closed:
            conn.invalidate()
        raise DBAPIError.instance(statement, None, error, conn.dialect.loaded_dbapi.Error) from error
