"""Reading a table as an import would, with no database: for the Python API, and for rows that are only scored."""

import io
from collections.abc import Mapping, Sequence
from functools import partial
from typing import IO, TYPE_CHECKING, Any, TypeAlias

import polars as pl

from paxcast.files.imports import reader
from paxcast.files.imports.formats import columnar, detection, json_rows
from paxcast.files.imports.mapping.mapper import lacking
from paxcast.files.imports.schemas import Kind, Options
from paxcast.platform.errors import Invalid

if TYPE_CHECKING:
    import pandas as pd

Table: TypeAlias = "pl.DataFrame | pd.DataFrame | Sequence[Mapping[str, object]] | IO[bytes]"


def read(kind: Kind, table: Table, options: Options | None = None) -> pl.DataFrame:
    """The validated rows that importing `table` into an empty store would give it.

    Sales and booking logs give observations. Trips keep their order, and include those that are `refunded`.
    """
    return reader.read(kind, _source(table), options or Options()).importer.frame()


def kind_of(table: Table, among: Sequence[Kind]) -> Kind:
    """The first of these kinds whose required columns `table` has, or else the one that it comes nearest to."""
    return min(among, key=lambda kind: len(lacking(reader.Reader(kind, Options()).peek(_source(table))[0])))


def _source(table: Any) -> reader.Source:
    if isinstance(table, io.IOBase) or hasattr(table, "seek"):
        return partial(detection.read, table)
    if isinstance(table, list | tuple):
        return lambda hints: json_rows.from_objects([(table, 1.0)], "JSON", hints)
    frame = table if isinstance(table, pl.DataFrame | pl.LazyFrame) else _from_pandas(table)
    return lambda _: columnar.from_frame(frame.lazy(), "data frame")


def _from_pandas(table: Any) -> pl.DataFrame:
    if not hasattr(table, "reset_index"):
        raise Invalid(f"A pandas or polars frame is needed, not {type(table).__name__}.")
    table = table.reset_index(drop=not any(table.index.names))
    if table.columns.has_duplicates:
        raise Invalid("Two of the frame's columns have the same name.")
    # A column of Python objects may mix numbers, dates and text, as a file may.
    texts = {name: "string" for name, dtype in table.dtypes.items() if dtype == "object"}
    return pl.from_pandas(table.astype(texts))
