"""Which format a file is in, judged by its content: names and media types are too often wrong."""

import gzip
import io
import re
import tempfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from typing import IO

from paxcast.files.imports import limits
from paxcast.files.imports.formats import columnar, delimited, json_rows, subprocess_reader, workbook
from paxcast.files.imports.formats.blocks import Block, Hints
from paxcast.files.imports.formats.text import Text
from paxcast.files.imports.wording import listed
from paxcast.platform.errors import Invalid
from paxcast_models.errors import Remedy

_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
_JSON_LINES = re.compile(r"\s*\{.*\}[ \t]*\n\s*\{")
_JSON = re.compile(r'\s*(?:(?://|```).*\n)?(\[\s*([\[\]{"\d]|null|true|false|$)|\{\s*["}])')


def read(file: IO[bytes], hints: Hints) -> Generator[Block, None, None]:
    """The table in a seekable file, which may be compressed."""
    limits.check(file.seek(0, io.SEEK_END), limits.BYTES, "bytes")
    try:
        if (packed := _compressed(file)) is None:
            yield from _read_plain(file, hints)
            return
        with packed, tempfile.TemporaryFile() as plain:
            while chunk := packed.read(limits.MIB):
                plain.write(chunk)
                limits.check_expansion(plain.tell(), file.tell(), limits.BYTES)
            yield from _read_plain(plain, hints)
    except _DAMAGE as error:
        raise Invalid("The compressed file is damaged, cut short, or packed by an unknown method.") from error


def _start(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    return start


def _compressed(file: IO[bytes]) -> IO[bytes] | gzip.GzipFile | None:
    """The one file within a gzip file or a zip archive."""
    if _start(file).startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file, mode="rb")
    if not _start(file).startswith(b"PK\x03\x04"):
        return None
    archive = zipfile.ZipFile(file)
    if any(member.header_offset < 0 for member in archive.infolist()):
        raise zipfile.BadZipFile
    if workbook.INDEX in archive.namelist():
        return None
    members = [member for member in archive.infolist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", member.filename)]
    if len(members) > 1:
        names = listed(member.filename for member in members)
        raise Invalid(f"The zip archive holds several files: {names}.", Remedy("Unpack it, and import each by itself"))
    if not members or members[0].flag_bits & 1 or members[0].compress_type > zipfile.ZIP_DEFLATED:
        raise Invalid("A zip archive must be an XLSX workbook, or hold one deflated file with no password.")
    return archive.open(members[0])


def _read_plain(file: IO[bytes], hints: Hints) -> Iterator[Block]:
    start = _start(file)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return workbook.read(file, hints)
    if start.startswith(b"PAR1"):
        return subprocess_reader.read(columnar.read_parquet, file)
    if start.startswith((b"ARROW1", b"\xff\xff\xff\xff")):
        return subprocess_reader.read(columnar.read_arrow, file)
    return _read_text(file, hints)


def _read_text(file: IO[bytes], hints: Hints) -> Iterator[Block]:
    text = Text(file, hints.encoding)
    try:
        start = text.peek()
        if not start.strip():
            raise Invalid("The file is empty.")
        if re.match(r"\s*(<(\?xml|!doctype|html|table|meta)|%pdf)", start, re.IGNORECASE):
            raise Invalid("The file is a web page, XML or PDF, whatever its name. Save its table as XLSX or CSV.")
        if _JSON_LINES.match(start):
            yield from json_rows.read_lines(text, hints)
        elif _JSON.match(start):
            yield from json_rows.read_array(text, hints)
        else:
            yield from delimited.read(text, hints)
    finally:
        text.release()
