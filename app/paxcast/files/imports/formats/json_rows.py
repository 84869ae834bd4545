"""A JSON array of objects, or JSON Lines."""

import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from types import NoneType
from typing import Any

import msgspec
import polars as pl

from paxcast.files.imports import limits
from paxcast.files.imports.formats.blocks import CELLS_PER_BLOCK, NESTED, Block, Hints, float_text, numbered
from paxcast.files.imports.formats.text import Text
from paxcast.platform.errors import Invalid

_ROWS_PER_BLOCK = 20_000
_RARE_KEYS, _RARE_SHARE = 10, 0.1  # of the unknown keys in under that share of rows, so many get a column
_ROW = msgspec.json.Decoder(dict[str, Any])


def read_array(text: Text, hints: Hints) -> Iterator[Block]:
    """The rows may be wrapped in an object, as in `{"results": [...]}`, and a lone object is one row."""
    document, advice = text.whole(), "Send JSON Lines, CSV or Parquet."
    items = max(document.count(b"{"), document.count(b",") - document.count(b":"))
    limits.check(items, limits.JSON_ROWS, "items in a JSON array", advice)
    if re.match(rb"\s*\{", document):
        limits.check(len(document), limits.JSON_OBJECT_BYTES, "bytes in a JSON object", advice)
    try:
        top = msgspec.json.decode(document, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
        if isinstance(top, dict):
            arrays = [value for value in top.values() if bytes(memoryview(value)[:1]) == b"["]
            wrapped = len(arrays) == 1 and hints.score(tuple(top))[0] < 2
            top = msgspec.json.decode(arrays[0], type=list[msgspec.Raw]) if wrapped else [msgspec.Raw(document)]
    except (msgspec.DecodeError, RecursionError) as error:
        raise _refusal("The JSON", error) from None
    starts = range(0, len(top), _ROWS_PER_BLOCK)
    parts = ((top[start : start + _ROWS_PER_BLOCK], (start + 1) / len(top)) for start in starts)
    return from_objects(_decoded(parts), "JSON", hints)


def read_lines(text: Text, hints: Hints) -> Iterator[Block]:
    chunks = (
        (chunk.removesuffix("\n").split("\n"), text.share) for chunk in iter(lambda: text.chunk(_ROWS_PER_BLOCK), "")
    )
    return from_objects(_decoded(chunks), "JSON Lines", hints)


def from_objects(
    parts: Iterable[tuple[Sequence[Mapping[str, object]], float]], name: str, hints: Hints
) -> Generator[Block, None, None]:
    """Blocks from lists of rows, each with the share of the file read by then. A key that a row lacks is empty.

    Every column costs a cell in every row, so of the rare keys that name no field only a few get one.
    """
    seen: dict[str, bool] = {}  # whether it names a field
    first_row = 1
    for rows, share in parts:
        uses = Counter(chain.from_iterable(rows))
        limits.check(len(seen.keys() | uses.keys()), limits.COLUMNS, "columns")
        seen |= {key: hints.knows(key) for key in uses if key not in seen}
        rare = [key for key, count in uses.most_common() if count < _RARE_SHARE * len(rows) and not seen[key]]
        dropped = set(rare[_RARE_KEYS:])
        keys = [key for key in seen if seen[key] or (key in uses and key not in dropped)]
        step = CELLS_PER_BLOCK // max(len(keys), 1)
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            cells = pl.DataFrame([_column(part, key).alias(str(position)) for position, key in enumerate(keys)])
            yield Block(tuple(keys), numbered(cells, first_row + start), share, name)
        first_row += len(rows)


def _decoded(parts: Iterable[tuple[Sequence[Any], float]]) -> Iterator[tuple[list[dict[str, Any]], float]]:
    done = 0
    for part, share in parts:
        rows: list[dict[str, Any]] = []
        try:
            for raw in part:
                limits.check(len(raw), limits.LINE_BYTES, "bytes in a row", "Is it a table?")
                rows.append({} if isinstance(raw, str) and not raw.strip() else _ROW.decode(raw))
        except (msgspec.DecodeError, RecursionError) as error:
            raise _refusal(f"Row {done + len(rows) + 1}", error) from None
        done += len(rows)
        yield rows, share


def _refusal(subject: str, error: Exception) -> Invalid:
    cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
    return Invalid(f"{subject} cannot be read: {cause}. Send an array of objects, or one object on each line.")


def _column(rows: Sequence[Mapping[str, object]], key: str) -> pl.Series:
    values = [row.get(key) for row in rows]
    if set(map(type, values)) <= {str, NoneType}:
        return pl.Series(values, dtype=pl.String)
    return pl.Series(
        [value if value is None or type(value) is str else _text(value) for value in values], dtype=pl.String
    )


def _text(value: object) -> str:
    if isinstance(value, float):
        return float_text(value)
    return NESTED if isinstance(value, list | dict) else str(value)
