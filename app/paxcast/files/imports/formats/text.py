"""A file's bytes as text, a chunk of whole lines at a time."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO

import chardet

from paxcast.files.imports import limits
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy

_SAMPLE_BYTES = 16 << 10  # as much as the detector weighs
_RELIABLE = ("ascii", "utf", "gb18030", "cp1251", "cp1252", "cp932", "cp949")  # it also gives the others when unsure
_CHUNK_CHARACTERS = 16 << 20


class Text:
    """Every line ends in a line feed, whatever the file has."""

    def __init__(self, file: IO[bytes], encoding: str | None) -> None:
        self._file, self._size = file, file.seek(0, io.SEEK_END)
        file.seek(0)
        self.encoding = encoding or _encoding_of(file.read(_SAMPLE_BYTES))
        file.seek(0)
        try:
            self._stream = io.TextIOWrapper(file, self.encoding, newline=None)
        except (LookupError, ValueError):
            raise Invalid(f"{self.encoding} is not an encoding. Usual ones are utf-8, gb18030 and cp1252.") from None
        self._pending = ""

    @property
    def share(self) -> float:
        return self._file.tell() / self._size

    def peek(self) -> str:
        """The start of the text. Call this first: it drops the byte-order mark."""
        with self._decoding():
            self._pending = self._stream.read(1 << 16).lstrip("\ufeff")
        return self._pending

    def whole(self) -> bytes:
        """The rest of the text in UTF-8."""
        limits.check(self._size, limits.JSON_BYTES, "bytes in a JSON array", "Send JSON Lines, CSV or Parquet.")
        with self._decoding():
            return b"".join(
                part.encode() for part in chain([self._pending], iter(lambda: self._stream.read(1 << 20), ""))
            )

    def chunk(self, most_lines: int) -> str:
        """Some whole lines. Empty at the end of the file."""
        chunk, self._pending = self._pending, ""
        with self._decoding():
            chunk += self._stream.read(max(0, min(_CHUNK_CHARACTERS, most_lines * 100) - len(chunk)))
        if not chunk.endswith("\n"):
            chunk += self._line()
        while (lines := chunk.count("\n")) > most_lines:  # short lines take far more memory as rows than as text
            end = chunk.rfind("\n", 0, len(chunk) * most_lines // lines * 9 // 10) + 1 or chunk.index("\n") + 1
            chunk, self._pending = chunk[:end], chunk[end:] + self._pending
        return chunk

    def put_back(self, text: str) -> None:
        self._pending = text + self._pending

    def lines(self) -> Iterator[str]:
        while self._pending:
            line, end, self._pending = self._pending.partition("\n")
            yield line + end
        yield from iter(self._line, "")

    def release(self) -> None:
        """Leave the file open for its owner."""
        self._stream.detach()

    def _line(self) -> str:
        with self._decoding():
            line = self._stream.readline(limits.LINE_BYTES + 1)
        limits.check(len(line), limits.LINE_BYTES, "characters in a line", "Is it a table?")
        return line

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise Invalid(
                f"The file is not {self.encoding} text.",
                Remedy("If it is text at all, give its encoding", "encoding", "NAME"),
            ) from None


def _encoding_of(start: bytes) -> str:
    name = chardet.detect(start, encoding_era=chardet.EncodingEra.MODERN_WEB, compat_names=False)["encoding"] or "ascii"
    if not name.startswith(_RELIABLE) and start.decode(name, "replace") != start.decode("cp1252", "replace"):
        raise Invalid(
            f"The file may be {name} text, but has too few different words to be sure.",
            Remedy("If it is, say so", "encoding", name),
            Remedy("If it is Western European", "encoding", "cp1252"),
            Remedy("If it is Chinese", "encoding", "gb18030"),
        )
    return "utf-8" if name == "ascii" else name
