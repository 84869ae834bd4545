"""Parquet, Arrow and data frames."""

import io
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import IO, Any

import polars as pl

from paxcast.files.imports import limits
from paxcast.files.imports.formats.blocks import CELLS_PER_BLOCK, NESTED, Block, numbered
from paxcast.platform.errors import Invalid


def read_parquet(file: IO[bytes]) -> Iterator[Block]:
    """The file says how large it is once decompressed, which is checked before anything is."""
    import pyarrow.parquet as pq

    packed = file.seek(0, io.SEEK_END)
    with _parsing("Parquet"):
        metadata = pq.read_metadata(file)
        sizes = [metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)]
        limits.check_expansion(sum(sizes), packed, limits.BYTES)
        limits.check(max(sizes, default=0), limits.COLUMNAR_BYTES, "bytes in a row group", "Write smaller row groups.")
        _check_rows(metadata.num_rows, packed)
        file.seek(0)
        yield from from_frame(pl.scan_parquet(file), "Parquet")


def read_arrow(file: IO[bytes]) -> Iterator[Block]:
    import pyarrow as pa

    content = file.read(limits.COLUMNAR_BYTES + 1)
    limits.check(len(content), limits.COLUMNAR_BYTES, "bytes of Arrow", "Send Parquet.")
    with _parsing("Arrow"):
        is_stream = not content.startswith(b"ARROW1")
        reader: Any = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(content)
        batches, size = [], 0
        for batch in reader if is_stream else map(reader.get_batch, range(reader.num_record_batches)):
            batches.append(batch)
            size += batch.get_total_buffer_size()
            limits.check_expansion(size, len(content), limits.COLUMNAR_BYTES)
        table = pa.Table.from_batches(batches, reader.schema)
        _check_rows(table.num_rows, len(content))
        table.validate(full=True)
        yield from from_frame(pl.DataFrame(table).lazy(), "Arrow")


def from_frame(table: pl.LazyFrame, name: str) -> Generator[Block, None, None]:
    schema = table.collect_schema()
    limits.check(len(schema), limits.COLUMNS, "columns")
    rows = table.select(pl.len()).collect().item()
    # No field takes a nested value, and a few bytes can stand for billions of them.
    table = table.with_columns(pl.lit(NESTED).alias(column) for column, dtype in schema.items() if dtype.is_nested())
    step = CELLS_PER_BLOCK // max(len(schema), 4)
    for start in range(0, max(rows, 1), step):
        yield Block(tuple(schema), numbered(table.slice(start, step).collect(), start + 1), start / max(rows, 1), name)


def _check_rows(rows: int, size: int) -> None:
    limits.check(rows, limits.ROWS, "rows")
    limits.check(rows, max(limits.ALIKE_ROWS, 20 * size), "rows in a file of its size", "Send CSV if it is real data.")


@contextmanager
def _parsing(name: str) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, pa.ArrowException, OSError) as error:
        raise Invalid(f"The {name} file is damaged or cut short.") from error
