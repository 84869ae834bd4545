"""The stored form of trips: fixed-size records, in which names are numbers from the table of names.

A *coded* frame has the columns of `CODED`, or some of them, with nulls for what is unknown.
"""

import zlib
from collections.abc import Sequence
from datetime import date
from itertools import pairwise

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray

from paxcast.data.changes import Change
from paxcast.data.sales.series import fold
from paxcast.data.trips import tables
from paxcast.data.validation import TRIPS
from paxcast.platform.store import bulk

SCHEMA = TRIPS.schema
NAMED = ("service", "origin", "destination", "cabin", "currency")

# This layout is what users' databases hold: changing it takes a migration. Dates are days since 1970, and the time
# is seconds since midnight. An unknown integer is the lowest of its type, and an unknown discount is NaN.
RECORD = np.dtype(
    [
        ("departure_date", "<i4"),
        ("departure_time", "<i4"),
        *((name, "<i4") for name in NAMED),
        ("booking_date", "<i4"),
        ("fare", "<f8"),
        ("discount", "<f8"),
        ("birth_year", "<i2"),
    ]
)
FIELDS = tuple(RECORD.fields or ())
_LINES = {"trip_id": "trip_ids", "ticket_number": "tickets"}  # text fields, and the columns that hold a line per trip
CODED = pl.Schema(dict.fromkeys(["passenger_id", *_LINES], pl.String()) | pl.DataFrame(np.empty(0, RECORD)).schema)
_BUCKETS = 4096
_NANOSECONDS = 10**9


def encode(change: Change, trips: pl.DataFrame) -> pl.DataFrame:
    """Trips with the columns of `SCHEMA` as a coded frame. Names not seen before are stored."""
    return trips.with_columns(
        *(_number(change, trips[name]) for name in NAMED),
        pl.col("departure_date", "booking_date").cast(pl.Int32),
        (pl.col("departure_time").cast(pl.Int64) // _NANOSECONDS).cast(pl.Int32),
    )


def decode(conn: sa.Connection, coded: pl.DataFrame) -> pl.DataFrame:
    """The reverse of `encode`, for whichever columns `coded` has."""
    decoded = [_name(conn, coded[name]) for name in NAMED if name in coded]
    decoded += [coded[name].cast(pl.Date) for name in ("departure_date", "booking_date") if name in coded]
    if "departure_time" in coded:
        decoded.append((coded["departure_time"].cast(pl.Int64) * _NANOSECONDS).cast(pl.Time))
    return coded.with_columns(decoded)


def pack(coded: pl.DataFrame) -> pl.DataFrame:
    """A coded frame as rows of `trip_histories`. The same trips in any order give the same bytes."""
    ids = coded["passenger_id"].unique().sort()
    ranks = coded["passenger_id"].replace_strict(ids, pl.int_range(len(ids), eager=True)).cast(pl.Int64)
    order = _order(coded, ranks)
    records = np.empty(coded.height, RECORD)
    for field in FIELDS:
        records[field] = coded[field].fill_null(_unknown(field)).to_numpy()
    records = records.view(f"V{RECORD.itemsize}")[order]
    passengers = pl.DataFrame({"passenger_id": ids, "count": np.bincount(ranks, minlength=len(ids))})
    packed, ends = records.tobytes(), passengers["count"].cast(pl.Int64).cum_sum() * RECORD.itemsize
    return passengers.select(
        "passenger_id",
        bucket=buckets(ids),
        trips=pl.Series([packed[start:end] for start, end in pairwise([0, *ends.to_list()])], dtype=pl.Binary),
        **{column: _lines(ranks, coded[field], order, len(ids)) for field, column in _LINES.items()},
    )


def buckets(passenger_ids: pl.Series) -> pl.Series:
    """A stable hash of each id, by which work is sharded."""
    hashes = [zlib.crc32(name) % _BUCKETS for name in passenger_ids.cast(pl.Binary).to_list()]
    return pl.Series("bucket", hashes, pl.Int16)


def select(columns: Sequence[str]) -> sa.Select[*tuple[object, ...]]:
    """What `unpack` needs of `trip_histories` in order to give `columns`."""
    stored = tables.histories.c
    wanted = [stored.passenger_id, stored.trips, *(stored[_LINES[name]] for name in columns if name in _LINES)]
    return sa.select(*wanted).order_by(stored.passenger_id)


def unpack(conn: sa.Connection, histories: sa.Select[*tuple[object, ...]], columns: Sequence[str]) -> pl.DataFrame:
    """Run a narrowed `select(columns)`, and give its trips as a coded frame of `passenger_id` and `columns`."""
    passenger_ids, packed, *texts = bulk.read_lists(conn, histories)
    counts = np.fromiter(map(len, packed), np.int64, len(packed)) // RECORD.itemsize
    records = np.frombuffer(b"".join(packed), RECORD)
    owner = np.repeat(np.arange(len(packed), dtype=np.uint32), counts)
    coded = [pl.Series("passenger_id", passenger_ids, pl.String).gather(owner)]
    for field in (name for name in columns if name in FIELDS):
        values = pl.Series(field, np.ascontiguousarray(records[field]), nan_to_null=True)
        coded.append(values if values.dtype.is_float() else values.set(values == _unknown(field), None))
    for field, stored in zip((name for name in columns if name in _LINES), texts, strict=True):
        lines = [text or "\n" * (count - 1) for text, count in zip(stored, counts.tolist(), strict=True)]
        coded.append(pl.Series(field, lines, pl.String).str.split("\n").explode().replace("", None))
    return pl.DataFrame(coded)


def may_hold(conn: sa.Connection, day: date) -> sa.ColumnElement[bool]:
    """True of every history with a trip on `day`, and of few others: its bytes hold that date's."""
    code = np.datetime64(day, "D").astype(RECORD["departure_date"]).tobytes()
    find = sa.func.pg_catalog.position if conn.dialect.name == "postgresql" else sa.func.instr
    return find(tables.histories.c.trips, code) > 0


def number_of(conn: sa.Connection, field: str, name: str) -> int:
    """A name's number: 0 if it is empty, and -1 if no trip ever had it."""
    key = _key(field, name).replace("\0", "\n")  # neither is ever stored, and PostgreSQL cannot be asked for the first
    return (conn.scalar(sa.select(tables.names.c.id).filter_by(key=key)) or -1) if fold(name) else 0


def _lines(ranks: pl.Series, texts: pl.Series, order: NDArray[np.intp], passengers: int) -> pl.Series:
    """For each passenger, the `texts` of their trips as lines, or null if they have none."""
    nothing = pl.repeat(None, passengers, dtype=pl.String, eager=True)
    if not texts.count():
        return nothing
    trips = pl.DataFrame({"rank": ranks, "text": texts})[order]
    trips = trips.filter(pl.col("rank").is_in(ranks.filter(texts.is_not_null()).implode()))
    lines = trips.group_by("rank").agg(pl.col("text").fill_null("").str.join("\n"))
    return nothing.scatter(lines["rank"], lines["text"])


def _order(coded: pl.DataFrame, ranks: pl.Series) -> NDArray[np.intp]:
    """Row numbers by passenger and then by every field. One number settles nearly all, at a tenth of the cost."""
    day, second = coded["departure_date"].cast(pl.Int64), coded["departure_time"].fill_null(-1)
    keys = ((ranks * 2**20 + day) * 2**17 + second).to_numpy()
    order = keys.argsort()
    equal = np.flatnonzero(np.diff(keys[order]) == 0)
    tied = np.union1d(equal, equal + 1)
    rivals = coded[order[tied]].with_columns(key=keys[order[tied]], row=order[tied])
    order[tied] = rivals.sort("key", *FIELDS, *_LINES)["row"].to_numpy()
    return order


def _key(field: str, name: str) -> str:
    return f"{field}:{fold(name)}"


def _unknown(field: str) -> float:
    return np.nan if RECORD[field].kind == "f" else int(np.iinfo(RECORD[field]).min)


def _number(change: Change, column: pl.Series) -> pl.Series:
    conn, names = change.conn, tables.names
    uses = column.drop_nulls().alias("name").value_counts().cast({"name": pl.String})
    written = uses.sort("count", "name", descending=[True, False]).select("name")  # the commonest spelling is kept
    if written.is_empty():
        return column.clear(len(column)).to_physical().cast(pl.Int32)
    written = written.with_columns(key=pl.Series([_key(column.name, name) for name in written["name"]]))
    known = bulk.read(conn, sa.select(names.c.id, names.c.key).where(bulk.among(conn, written[["key"]], names.c.key)))
    new = written.join(known, on="key", how="anti", maintain_order="left").unique(
        "key", keep="first", maintain_order=True
    )
    new = new.with_columns(id=pl.int_range(pl.len()) + (conn.scalar(sa.select(sa.func.max(names.c.id))) or 0) + 1)
    change.write(names, new)
    written = written.join(pl.concat([known, new.select("id", "key")]), on="key")
    return column.replace_strict(written["name"], written["id"], return_dtype=pl.Int32)


def _name(conn: sa.Connection, numbers: pl.Series) -> pl.Series:
    names = tables.names
    used = numbers.drop_nulls().unique().to_frame()
    if used.is_empty():
        return numbers.cast(pl.String)
    known = bulk.read(conn, sa.select(names.c.id, names.c.name).where(bulk.among(conn, used, names.c.id)))
    by_number = pl.repeat(None, max(known["id"]) + 1, dtype=pl.String, eager=True)
    return by_number.scatter(known["id"], known["name"]).gather(numbers).alias(numbers.name)
