"""Tables that callers send. One wrong byte in Arrow or Parquet can make polars abort, so it never parses them here."""

import io
from collections.abc import Iterator
from contextlib import closing
from typing import IO, Any

import numpy as np
import polars as pl

from paxcast.files.imports import frames
from paxcast.files.imports.formats import columnar, detection, subprocess_reader
from paxcast.files.imports.formats.blocks import Header, Hints
from paxcast.files.imports.schemas import Kind
from paxcast.platform.errors import Invalid

_COMPRESSION_MARKS = (b"\x04\x22\x4d\x18", b"\x28\xb5\x2f\xfd")  # LZ4 and Zstandard
_PLAIN_TYPES = {"null", "int16", "int32", "int64", "float", "double", "string", "large_string", "string_view"}
_LONGEST_TEXT = 1000


def read(content: bytes, most_rows: int) -> Iterator[pl.DataFrame]:
    """The table in parts. All but a plain Arrow stream take the importer's slower way, with its limits and messages."""
    if (plain := _plain_stream(content, most_rows)) is not None:
        yield plain
        return
    reader = columnar.read_parquet if content.startswith(b"PAR1") else columnar.read_arrow
    for block in subprocess_reader.read(reader, io.BytesIO(content)):
        yield pl.DataFrame(dict(zip(block.header, block.cells, strict=False)))  # less the row numbers


def read_file(file: IO[bytes]) -> pl.DataFrame:
    """A table of nothing but ids, or else of trips or feature rows, which is read and checked as an import would be."""
    with closing(detection.read(file, _ID_HINTS)) as blocks:
        first = next(blocks, None)
    if first is not None and _id_columns(first.header) == [True]:
        return read_ids(file).to_frame("passenger_id")
    return frames.read(frames.kind_of(file, [Kind.TRIPS, Kind.FEATURES]), file)


def read_ids(file: IO[bytes]) -> pl.Series:
    """The column `passenger_id` of a table in any format that imports read, less its blanks."""
    parts = [pl.Series(dtype=pl.String)]
    for block in detection.read(file, _ID_HINTS):
        if not any(is_id := _id_columns(block.header)):
            raise Invalid("The table needs a column passenger_id.")
        parts.append(block.cells[str(is_id.index(True))].cast(pl.String).str.strip_chars())
    return pl.concat(parts).replace("", None).drop_nulls()


def _id_columns(header: Header) -> list[bool]:
    return [name.casefold().replace(" ", "_") == "passenger_id" for name in header]


_ID_HINTS = Hints(score=lambda header: (sum(_id_columns(header)), 0), knows=lambda _: True)


def _plain_stream(content: bytes, most_rows: int) -> pl.DataFrame | None:
    """Arrow's own reader checks every offset, and copies nothing from a stream that is not compressed."""
    import pyarrow as pa  # large, and most processes do without

    if any(mark in content for mark in _COMPRESSION_MARKS):
        return None
    try:
        stream = pa.ipc.open_stream(content)
        if not {str(kind) for kind in stream.schema.types} <= _PLAIN_TYPES:
            return None
        table = stream.read_all()
        table.validate()
        if table.num_rows > most_rows or table.num_columns > 100 or any(map(_has_long_views, table.columns)):
            return None
        table.validate(full=True)
        return pl.DataFrame(table)
    except (pa.ArrowException, OSError, ValueError, pl.exceptions.PolarsError):
        return None


def _has_long_views(column: Any) -> bool:
    """Views may overlap, so a small body can stand for a vast amount of text. Each starts with its length."""
    views = (chunk.buffers()[1] for chunk in column.chunks if len(chunk) and str(chunk.type) == "string_view")
    return any(np.frombuffer(view, "<u4", view.size // 4)[::4].max() > _LONGEST_TEXT for view in views)
