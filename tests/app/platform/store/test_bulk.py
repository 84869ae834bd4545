from datetime import date

import polars as pl
import sqlalchemy as sa

from paxcast.platform.store import bulk

TABLE = sa.Table(
    "awkward",
    sa.MetaData(),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("note", sa.Text),
    sa.Column("content", sa.LargeBinary),
)
NAMES = ["", "\\.", "\\N", 'a,"b"\n', "007", "北京'; --"]
ROWS = pl.DataFrame(
    {"name": NAMES, "day": date(2024, 3, 13), "note": [None, *NAMES[:-1]], "content": [b"\0\xff", None] * 3}
)


def test_awkward_values_are_written_found_and_overwritten(db):
    with db.write() as conn:
        TABLE.create(conn)
        bulk.insert(conn, TABLE, ROWS.head(4).with_columns(note=pl.lit("old")))
        bulk.upsert(conn, TABLE, ROWS)
        assert bulk.read(conn, sa.select(TABLE)).sort("name").equals(ROWS.sort("name"))
        wanted = bulk.among(conn, ROWS.tail(3).select("name", "day"), TABLE.c.name, TABLE.c.day)
        assert set(bulk.read(conn, sa.select(TABLE).where(wanted))["name"]) == set(NAMES[3:])
