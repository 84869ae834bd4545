"""Parquet and Arrow. Both say how large they are once decompressed, which is checked before anything is."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import polars as pl

from paxcast.files.imports import limits
from paxcast.files.imports.formats.blocks import CELLS_PER_BLOCK, NESTED, Block, numbered
from paxcast.platform.errors import Invalid

# A compressed Arrow buffer starts with its full length in eight bytes, and then the mark of LZ4 or Zstandard.
_COMPRESSED_BUFFER = re.compile(rb"\0\0\0(?:\x04\x22\x4d\x18|\x28\xb5\x2f\xfd)")
_ROW_GROUPS, _COLUMNS, _METADATA, _UNCOMPRESSED_SIZE = 4, 1, 3, 6  # field numbers in parquet.thrift


def read_parquet(file: IO[bytes]) -> Iterator[Block]:
    with _parsing("Parquet"):
        file.seek(-8, io.SEEK_END)
        footer_size = int.from_bytes(file.read(4), "little")
        if file.read(4) != b"PAR1":
            raise ValueError
        limits.check(footer_size, 16 * limits.MIB, "bytes of Parquet metadata")
        file.seek(-8 - footer_size, io.SEEK_END)
        sizes = [
            [max(column[_METADATA][_UNCOMPRESSED_SIZE], 0) for column in group[_COLUMNS]]
            for group in _thrift(io.BytesIO(file.read(footer_size)))[_ROW_GROUPS]
        ]
        packed = file.tell()
        limits.check_expansion(sum(map(sum, sizes)), packed, limits.BYTES)
        largest = max(map(sum, sizes), default=0)
        limits.check(largest, limits.COLUMNAR_BYTES, "bytes in a row group", "Write smaller row groups.")
        file.seek(0)
        yield from _blocks(pl.scan_parquet(file), "Parquet", packed)


def read_arrow(file: IO[bytes]) -> Iterator[Block]:
    content = file.read(limits.COLUMNAR_BYTES + 1)
    limits.check(len(content), limits.COLUMNAR_BYTES, "bytes of Arrow", "Send Parquet.")
    marks = (found.start() for found in _COMPRESSED_BUFFER.finditer(content))
    size = sum(int.from_bytes(content[mark - 5 : mark], "little") for mark in marks)
    limits.check_expansion(size, len(content), limits.COLUMNAR_BYTES)
    with _parsing("Arrow"):
        table = pl.read_ipc(content) if content.startswith(b"ARROW1") else pl.read_ipc_stream(content)
        yield from _blocks(table.lazy(), "Arrow", len(content))


def _blocks(table: pl.LazyFrame, name: str, size: int) -> Iterator[Block]:
    schema = table.collect_schema()
    limits.check(len(schema), limits.COLUMNS, "columns")
    rows = table.select(pl.len()).collect().item()
    limits.check(rows, limits.ROWS, "rows")
    limits.check(rows, max(limits.ALIKE_ROWS, 20 * size), "rows in a file of its size", "Send CSV if it is real data.")
    # No field takes a nested value, and a few bytes can stand for billions of them.
    table = table.with_columns(pl.lit(NESTED).alias(column) for column, dtype in schema.items() if dtype.is_nested())
    step = CELLS_PER_BLOCK // max(len(schema), 4)
    for start in range(0, max(rows, 1), step):
        yield Block(tuple(schema), numbered(table.slice(start, step).collect(), start + 1), start / max(rows, 1), name)


@contextmanager
def _parsing(name: str) -> Iterator[None]:
    damage = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError, LookupError, TypeError)
    try:
        yield
    except (*damage, OverflowError, RecursionError) as error:
        raise Invalid(f"The {name} file is damaged or cut short.") from error


def _thrift(source: IO[bytes], kind: int = 12) -> Any:
    """One value in Thrift's compact protocol, of which polars reads Parquet's footer but shows no sizes.

    A struct comes back as a dict by field number.
    """
    if kind in (4, 5, 6):  # zigzag integers
        number = _varint(source)
        return (number >> 1) ^ -(number & 1)
    if kind in (3, 7, 8):  # a byte, a double, a string
        return source.read(_varint(source) if kind == 8 else 8 if kind == 7 else 1)
    if kind in (9, 10):  # a list, in which a boolean takes a byte
        size, element = divmod(source.read(1)[0], 16)
        return [_thrift(source, max(element, 3)) for _ in range(min(_varint(source), 1 << 20) if size == 15 else size)]
    if kind != 12:
        raise ValueError(kind)
    fields, number = {}, 0
    while head := source.read(1)[0]:
        step, kind = divmod(head, 16)
        number = number + step if step else _thrift(source, 4)
        fields[number] = kind == 1 if kind in (1, 2) else _thrift(source, kind)
    return fields


def _varint(source: IO[bytes]) -> int:
    number = 0
    for shift in range(0, 70, 7):
        byte = source.read(1)[0]
        number |= (byte & 127) << shift
        if byte < 128:
            break
    return number
