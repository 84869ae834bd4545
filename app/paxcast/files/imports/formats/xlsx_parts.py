"""What the workbook reader does not tell: how much memory an XLSX file would take, and its merged or broken cells.

The reader lays each sheet out as a full rectangle, so two cells in opposite corners would claim terabytes.
"""

import html
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from posixpath import basename

import numpy as np
from numpy.typing import NDArray

from paxcast.files.imports import limits

INDEX = "xl/workbook.xml"


@dataclass
class Oddities:
    """Both are by position among the columns in use. Rows count from 0."""

    merges: dict[int, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))  # first and last row
    broken: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))  # errors, and unworked formulas


_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]{1,9})(\d{1,12})["'][^>/]*>""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d{1,9})<""")
_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_BROKEN_CELL = re.compile(
    rb'<c r="([A-Z]{1,3})(\d{1,7})"(?:[^>]*t="e"[^>]*>(?!(?:<f[^<]*(?:</f>)?)?<v>#N/A)'
    rb'|(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>)'
)
_ADVICE = "Delete stray cells far from the table, or send CSV or Parquet."


def inspect(archive: zipfile.ZipFile) -> dict[str, Oddities]:
    """Refuse a workbook that is past a limit, and give the oddities of each sheet, by its name."""
    members = archive.infolist()
    packed = sum(member.compress_size for member in members)
    limits.check_expansion(sum(member.file_size for member in members), packed, limits.WORKBOOK_BYTES)
    if any(member.flag_bits & 1 or member.compress_type > zipfile.ZIP_DEFLATED for member in members):
        raise NotImplementedError
    lengths = _shared_text_lengths(archive)
    oddities = {
        basename(member.filename): _inspect_sheet(_chunks(archive, member.filename, b"row>"), lengths)
        for member in members
        if not re.search(r"sharedStrings|/media/|calcChain", member.filename)
    }
    files = dict(_attributes(archive, "xl/_rels/workbook.xml.rels", "Relationship", "Id", "Target"))
    sheets = _attributes(archive, INDEX, "sheet", "name", "r:id")
    return {name: oddities.get(basename(files.get(link, "")), Oddities()) for name, link in sheets}


def _inspect_sheet(chunks: Iterator[bytes], text_lengths: NDArray[np.int64]) -> Oddities:
    columns, rows, text, ranges, broken = set[int](), 0, 0, [], []
    for chunk in chunks:
        if cells := _FILLED_CELL.findall(chunk):
            letters, numbers = zip(*cells, strict=True)
            columns |= set(map(_column, set(letters)))
            rows = max(rows, *map(int, set(numbers)))
            limits.check(rows * (max(columns) - min(columns) + 1), limits.WORKBOOK_CELLS, "cells in a sheet", _ADVICE)
        if text_lengths.max() > 200:  # one long text can be stored once and used in every cell
            text += text_lengths.take(list(map(int, _SHARED_TEXT.findall(chunk))), mode="clip").sum()
            limits.check(text, limits.WORKBOOK_BYTES, "bytes after decompression")
        ranges += _MERGE.findall(chunk)
        if b't="e"' in chunk or b"<f>" in chunk:
            broken += _BROKEN_CELL.findall(chunk)
    found, first_column = Oddities(), min(columns, default=0)
    for letter, top, bottom in ranges:
        found.merges[_column(letter) - first_column].append((int(top) - 1, int(bottom) - 1))
    for letter, row in broken:
        found.broken[_column(letter) - first_column].append(int(row) - 1)
    return found


def _shared_text_lengths(archive: zipfile.ZipFile) -> NDArray[np.int64]:
    names = [name for name in archive.namelist() if "sharedStrings" in name]
    chunks = (chunk for name in names for chunk in _chunks(archive, name, b"si>"))
    return np.array([len(text) for chunk in chunks for text in re.split(rb"</(?:\w+:)?si>", chunk)[:-1]] or [0])


def _chunks(archive: zipfile.ZipFile, name: str, tag_end: bytes) -> Iterator[bytes]:
    """A part's content, cut only after `tag_end`."""
    rest = b""
    with archive.open(name) as part:
        while chunk := part.read(4 * limits.MIB):
            whole, end, rest = (rest + chunk).rpartition(tag_end)
            limits.check(len(rest), 64 * limits.MIB, "bytes in one row of a workbook")
            yield whole + end
    yield rest


def _attributes(archive: zipfile.ZipFile, name: str, tag: str, *wanted: str) -> Iterator[list[str]]:
    if name in archive.namelist():
        with archive.open(name) as part:
            for element in re.findall(rf"<{tag} [^<]*", part.read(limits.MIB).decode(errors="replace")):
                found = dict(re.findall(r'\s([\w:]+)="([^"]*)"', element))
                yield [html.unescape(found.get(attribute, "")) for attribute in wanted]


def _column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))
