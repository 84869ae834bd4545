"""Frames kept for a later pass: in memory while they are few, and then in a temporary file."""

import io
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import IO

import polars as pl

from paxcast.files.imports import limits

ROWS_PER_PART = 250_000
_BYTES_IN_MEMORY = 32 << 20
_SAMPLE_STEP = 200


class Spool:
    def __init__(self) -> None:
        self.rows = 0
        self._bytes = 0.0
        self._frames: list[pl.DataFrame | tuple[int, int]] = []  # or the offset and length in the file

    @cached_property
    def _file(self) -> IO[bytes]:
        # The file has no name, so not even a killed process leaves passengers' data behind.
        file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the spool
        weakref.finalize(self, file.close)
        return file

    def add(self, frame: pl.DataFrame) -> None:
        if frame.is_empty():
            return
        self.rows += frame.height
        self._bytes += frame.estimated_size()
        if self._bytes <= _BYTES_IN_MEMORY:
            self._frames.append(frame)
        else:
            packed = frame.write_ipc(None, compression="lz4").getbuffer()
            self._frames.append((self._file.seek(0, io.SEEK_END), self._file.write(packed)))

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return map(self._load, range(len(self._frames)))

    def grouped(self, key: pl.Expr) -> Iterator[pl.DataFrame]:
        """All rows, in parts that hold rising ranges of `key`: equal keys share a part. Nulls may be in any."""
        if self.rows <= ROWS_PER_PART:
            yield from self._coalesced()
            return
        samples = (frame.select(key.gather_every(_SAMPLE_STEP)).to_series() for frame in self)
        sample = pl.concat(pl.Series(keys.to_list(), dtype=keys.dtype) for keys in samples).drop_nulls().sort()
        bounds = sample.gather_every(ROWS_PER_PART // _SAMPLE_STEP).unique(maintain_order=True)[1:]
        pieces, parts, sizes = Spool(), [list[int]() for _ in range(len(bounds) + 1)], Counter[int]()
        for frame in self._coalesced():
            keys = frame.select(key).to_series()
            if keys.has_nulls():
                yield frame.filter(keys.is_null())
                frame, keys = frame.filter(keys.is_not_null()), keys.drop_nulls()
            frame = frame.with_columns(part=bounds.search_sorted(keys, side="right"))
            for (part,), piece in frame.partition_by("part", as_dict=True, include_key=False).items():
                parts[part].append(len(pieces._frames))
                pieces.add(piece)
                sizes[part] += piece.height
                limits.check(sizes[part], limits.ALIKE_ROWS, "rows for one passenger or departure", "Are they real?")
        for positions in filter(None, parts):
            yield pl.concat(map(pieces._load, positions), rechunk=True)

    def _coalesced(self) -> Iterator[pl.DataFrame]:
        waiting, rows = [], 0
        for frame in self:
            waiting.append(frame)
            rows += frame.height
            if rows > ROWS_PER_PART:
                yield pl.concat(waiting, rechunk=True)
                waiting, rows = [], 0
        if waiting:
            yield pl.concat(waiting, rechunk=True)

    def _load(self, position: int) -> pl.DataFrame:
        kept = self._frames[position]
        if isinstance(kept, pl.DataFrame):
            return kept
        self._file.seek(kept[0])
        return pl.read_ipc(self._file.read(kept[1]))
