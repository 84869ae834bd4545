"""One database for all of these tests, emptied before each."""

import io
import re

import polars as pl
import pytest
import xlsxwriter

from paxcast.data.sales.schemas import Departures
from paxcast.entry.tables import metadata
from paxcast.files.exports import stored
from paxcast.files.imports.schemas import Kind, Options
from paxcast.files.imports.service import import_file
from paxcast.platform.errors import Refusal
from paxcast.platform.store.database import open_database
from tests.conftest import new_database


class Store:
    def __init__(self, db):
        self.db = db

    def empty(self):
        with self.db.write() as conn:
            for table in reversed(metadata.sorted_tables):
                if table.name != "revisions":
                    conn.execute(table.delete())

    def load(self, kind, content, **options):
        """Text may be indented, as it is in a test."""
        if isinstance(content, str):
            content = re.sub(r"\n +", "\n", content).removeprefix("\n").encode()
        return import_file(self.db, Kind(kind), io.BytesIO(content), Options(**options), "test")

    def refusal(self, kind, content, **options):
        """Why a file is refused. It must have changed nothing."""
        before = self.frame(kind)
        with pytest.raises(Refusal) as refused:
            self.load(kind, content, **options)
        assert self.frame(kind).equals(before)
        return refused.value

    def frame(self, kind):
        with self.db.read() as conn:
            return pl.concat(stored.frames(conn, "sales" if kind == "bookings" else kind, Departures()))

    def rows(self, kind, columns):
        """Each stored row as the text of these columns, with - for nothing."""
        frame = self.frame(kind).select(columns.split())
        return [" ".join("-" if cell in (None, "") else str(cell) for cell in row) for row in frame.iter_rows()]


def workbook(sheets, finish=lambda book: None, **options):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "dd/mm/yyyy", "in_memory": True, **options}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for position, row in enumerate(rows):
                sheet.write_row(position, 0, row)
        finish(book)
    return out.getvalue()


@pytest.fixture(scope="session")
def shared_db(migrated_url, tmp_path_factory):
    with new_database(tmp_path_factory.mktemp("imports"), like=migrated_url) as url, open_database(url) as db:
        yield db


@pytest.fixture
def store(shared_db):
    emptied = Store(shared_db)
    emptied.empty()
    return emptied


@pytest.fixture
def db(store):
    return store.db
