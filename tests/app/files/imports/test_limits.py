"""Small files that would claim far more memory than their size suggests, and other limits."""

import gzip
import io
from pathlib import Path

import polars as pl
import pytest

from paxcast.files.imports import limits
from tests.app.files.imports.conftest import workbook

HEADER = b"departure_date,days_before,cumulative_sales\n"


def padding():
    return pl.select(note=pl.lit("x" * (40 << 20)))


def parquet(frame):
    out = io.BytesIO()
    frame.write_parquet(out, statistics=False)
    return out.getvalue()


FILES = {
    "gzip": lambda: gzip.compress(HEADER + b"\n" * (40 << 20)),
    "parquet": lambda: parquet(padding()),
    "arrow": lambda: padding().write_ipc(None, compression="zstd").getvalue(),
    "far cell": lambda: workbook({"Sales": [["a"]]}, lambda book: book.worksheets()[0].write("XFD1048576", 1)),
    "columns": lambda: HEADER.strip() + b",x" * limits.COLUMNS,
    "keys": lambda: b"[{%s}]" % b",".join(b'"%d":1' % key for key in range(limits.COLUMNS + 1)),
    "items": lambda: b"[" + b"0," * (limits.JSON_ROWS + 9) + b"0]",
    "runs": lambda: parquet(pl.select(departure_date=pl.repeat(1, 2_000_000))),
    "shared text": lambda: parquet(
        pl.DataFrame(
            {"departure_date": ["x" * 100_000] * 2000, "D-0": 1}, schema_overrides={"departure_date": pl.Categorical}
        )
    ),
    "line": lambda: HEADER + b"x" * (3 << 20),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_is_too_large(store, name):
    refusal = store.refusal("sales", FILES[name]())
    assert (refusal.status, "past the limit" in str(refusal)) == (413, True)


@pytest.mark.parametrize("limit", ["ROWS", "BYTES", "SERIES", "NAMES", "BLANK_ROWS"])
def test_counts_have_limits(store, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    rows = "".join(f"G{number},2024-03-13,1\n" for number in range(5))
    assert store.refusal("sales", f"service,departure_date,D-0\n{rows}" + "\n" * 30).status == 413


def test_a_file_that_aborts_its_native_reader_is_only_refused(store):
    content = bytearray(Path(__file__).with_name("sales.xls").read_bytes())
    cell = content.rindex(b"\xfd\x00\x0a\x00")  # the record of one cell, whose row and column come next
    content[cell + 4 : cell + 8] = b"\xff" * 4
    assert "damaged" in str(store.refusal("sales", bytes(content)))


def test_deep_json_is_refused(store):
    assert "nested too deeply" in str(store.refusal("trips", b'[{"fare":' + b"[" * 5_000_000))


def test_a_refusal_lists_a_bounded_number_of_faults(store):
    refusal = store.refusal("sales", HEADER + b"2024-03-13,1,x\n" * 5000)
    assert len(refusal.errors) == 1000
    assert len(str(refusal).splitlines()) < 30
