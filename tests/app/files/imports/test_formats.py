"""One table, saved in every way that people and programs save it."""

import gzip
import io
import json
import zipfile
from datetime import date, datetime, time
from pathlib import Path

import polars as pl
import pytest

from paxcast.files.imports.formats import delimited
from tests.app.files.imports.conftest import workbook

TEXT = """service,origin,departure_date,days_before,cumulative_sales
G7,杭州东,2024-03-13,1,980
G7,杭州东,2024-03-13,0,1204
G7,杭州东,2024-03-14,1,655
G7,杭州东,2024-03-14,0,790
"""
HEADER, *LINES = TEXT.splitlines()
TABLE = pl.read_csv(TEXT.encode(), try_parse_dates=True)
CELLS = [TABLE.columns, *TABLE.rows()]


def written(write):
    out = io.BytesIO()
    write(out)
    return out.getvalue()


def zipped(**members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def lines(*parts):
    return "\n".join(parts).encode()


FORMS = {
    **{f"separated by {mark!r}": TEXT.replace(",", mark).encode() for mark in [*",;\t|， ", ", ", " ; "]},
    **{name: TEXT.encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-le"]},
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "all quoted": TABLE.write_csv(quote_style="always").encode(),
    "separator line": lines("sep=;", TEXT.replace(",", ";")),
    "titles and blanks": lines("Sales by day, March", "", ",,,,", HEADER, "", *LINES[:2], ",,,,", *LINES[2:], " "),
    "totals and remarks": lines(HEADER, "---,---,---,---,---", *LINES, "Total,,,,3629", "(4 rows affected)"),
    "two files joined": lines(HEADER, *LINES[:2], "\ufeff" + HEADER, *LINES[2:]),
    "separator after each row": lines(HEADER, *(f"{line}," for line in LINES)),
    "row numbers and notes": lines(f",{HEADER},note", *(f'{at},{line},"a, ""b""\nc"' for at, line in enumerate(LINES))),
    "stray quotation mark": lines(f"{HEADER},note", *(f'{line},17" pitch' for line in LINES)),
    "gzip": gzip.compress(TEXT.encode("utf-16")),
    "zip": zipped(sales=TEXT),
    "json": TABLE.write_json().encode(),
    "json in an envelope": json.dumps({"count": 4, "data": json.loads(TABLE.write_json())}, indent=2).encode(),
    "json lines": gzip.compress(TABLE.write_ndjson().encode()),
    "parquet": written(TABLE.write_parquet),
    "arrow file": written(lambda out: TABLE.write_ipc(out, compression="zstd")),
    "arrow stream": written(TABLE.write_ipc_stream),
    "xlsx": workbook({"Read me": [["Simulated"]], "Sales": [["March"], [], *CELLS]}),
    "xls": Path(__file__).with_name("sales.xls").read_bytes(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_stores_the_same_rows(store, form):
    report = store.load("sales", FORMS[form])
    assert store.frame("sales").select(TABLE.columns).rows() == TABLE.rows()
    assert report.new == 4


@pytest.mark.parametrize(
    ("encoding", "station"),
    [
        ("cp1252", "Genève Aéroport"),
        ("cp1252", "Köln"),
        ("cp1251", "Казань"),
        ("gb18030", "北京南 上海虹桥"),
        ("cp949", "서울 동대구"),
    ],
)
def test_older_encodings_are_detected(store, encoding, station):
    store.load("sales", TEXT.replace("杭州东", station).encode(encoding))
    assert set(store.rows("sales", "origin")) == {station}


@pytest.mark.parametrize(("encoding", "station"), [("cp1250", "Łódź"), ("big5", "台北"), ("gb18030", "杭州东")])
def test_an_uncertain_encoding_is_asked_for(store, encoding, station):
    content = TEXT.replace("杭州东", station).encode(encoding)
    assert store.refusal("sales", content).remedies[0].option == "encoding"
    store.load("sales", content, encoding=encoding)
    assert set(store.rows("sales", "origin")) == {station}


def test_text_that_its_start_does_not_explain_needs_its_encoding(store):
    content = lines(HEADER, *(f"G7,A,2024-03-13,{lead},1" for lead in range(900))) + "\nG7,Łódź,2024-03-13,0,1".encode(
        "cp1250"
    )
    assert "not utf-8 text" in str(store.refusal("sales", content))
    store.load("sales", content, encoding="cp1250")
    assert store.rows("sales", "origin")[-1] == "Łódź"


@pytest.mark.parametrize("mark", [b"\x04\x22\x4d\x18", b"\x28\xb5\x2f\xfd"])
def test_a_number_that_reads_like_a_mark_of_compression_is_only_a_number(store, mark):
    table = TABLE.with_columns(id=pl.Series([9_000_000_000, int.from_bytes(mark, "little")] * 2))
    assert store.load("sales", written(table.write_ipc)).new == 4


def test_rare_keys_of_posted_rows_get_no_column(store):
    rows = [{"departure_date": "2024-03-13", f"D-{at}": 5, f"note{at}": "x"} for at in range(300)]
    report = store.load("sales", json.dumps(rows))
    assert (report.new, len(report.unused_columns) < 20) == (300, True)


def test_a_workbook_may_count_its_days_from_1904(store):
    cells = [["departure_date", "snapshot_date", "sold"], [43901.5, date(2024, 3, 11), 5], [43901.5, 43901, 6]]
    store.load("sales", workbook({"Sales": cells}, date_1904=True))
    assert store.rows("sales", "departure_date days_before") == ["2024-03-12 1", "2024-03-12 0"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html><table></table></html>", "web page"),
        (gzip.compress(TEXT.encode())[:-12], "cut short"),
        (FORMS["parquet"][:-30], "damaged"),
        (FORMS["arrow file"][:200], "damaged"),
        (FORMS["xls"][:2000], "damaged"),
        (FORMS["json"][:-9], "JSON"),
        (b"[1, 2]", "array of objects"),
        (zipped(a=TEXT, b=TEXT), "several files: “a”, “b”"),
        (lines(HEADER, 'G7,"Hangzhou,2024-03-13,1,980', *LINES), "Row 2 has a quotation mark"),
        (lines(HEADER, "G7,A,2024-03-13,0,1,204"), "row 2, column (all): has more cells"),
        (lines(HEADER, LINES[0], LINES[1].replace(",", ";")), "row 3"),
        (workbook({"Cover": [["Sales"]], "Data": [CELLS[0][:3]]}), "sheets “Cover”, “Data” holds such data"),
        (lines(*LINES), "No column was found"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_its_cause(store, content, cause):
    assert cause in str(store.refusal("sales", content))


def test_rows_keep_their_numbers_across_blocks(store, monkeypatch):
    monkeypatch.setattr(delimited, "CELLS_PER_BLOCK", 40)
    rows = [f'G7,"two\nlines",2024-03-13,{lead},{"x" if lead == 33 else 100 - lead}' for lead in range(50)]
    report = store.load("sales", lines("Title", HEADER, *rows), skip_bad_rows=True)
    assert (report.new, [fault.row for fault in report.skipped]) == (49, [36])


def test_typed_cells_keep_their_meaning(store):
    header = ["passenger_id", "departure_date", "departure_time", "fare", "discount", "birth_year"]
    cells = [[7, date(2024, 3, 4), time(9, 12), 1.054, 0.85, date(1967, 12, 12)], ["007", 45355, 912, 640, 1, 2001]]
    store.load("trips", workbook({"Trips": [header, *cells]}))
    assert store.rows("trips", " ".join(header)) == [
        "007 2024-03-04 09:12:00 640.0 1.0 2001",
        "7 2024-03-04 09:12:00 1.054 0.85 1967",
    ]


def test_a_long_id_held_as_a_number_is_refused_and_as_text_is_kept(store):
    def trips(passenger):
        return workbook({"Trips": [["passenger_id", "departure_date", "fare"], [passenger, "2024-03-13", 10]]})

    assert "rounded" in str(store.refusal("trips", trips(330106199001011234)))
    store.load("trips", trips("330106199001011234"))
    assert store.rows("trips", "passenger_id") == ["330106199001011234"]


def test_a_merged_cell_belongs_to_each_of_its_rows(store):
    def merge(book):
        book.worksheets()[0].merge_range(1, 0, 4, 0, "G7")

    store.load("sales", workbook({"Sales": [CELLS[0], *([None, *row[1:]] for row in CELLS[1:])]}, merge))
    assert store.rows("sales", "service") == ["G7"] * 4


def test_an_error_in_a_cell_does_not_pass_for_an_unknown_day(store):
    content = workbook({"Sales": CELLS}, lambda book: book.worksheets()[0].write_formula("E3", "=1/0", None, "#DIV/0!"))
    assert "row 3, column cumulative_sales" in str(store.refusal("sales", content))


def test_several_sheets_of_data_need_a_choice(store):
    content = workbook({"Wed": CELLS[:3], "Thu": [CELLS[0], *CELLS[3:], ["G7", "A", "soon", 1, 5]]})
    assert "sheet=" in str(store.refusal("sales", content))
    assert "sheet Thu, row 4" in str(store.refusal("sales", content, sheet="*"))
    assert store.load("sales", content, sheet="Wed").new == 2
    assert store.load("sales", content, sheet="*", skip_bad_rows=True).new == 2


def test_dates_that_a_spreadsheet_half_converted_are_refused(store):
    days = [datetime(2024, 11, 3), datetime(2024, 12, 3), "13/03/2024", "14/03/2024"]  # noqa: DTZ001
    content = workbook({"Sales": [["departure_date", "D-0"], *([day, 10] for day in days)]})
    assert "swapped" in str(store.refusal("sales", content))
