"""Arrow and Parquet tables in a request. One wrong byte can make polars abort, so it never parses them here."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from paxcast.files.imports.formats import columnar, subprocess_reader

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
