from datetime import date

import polars as pl
import pytest

from paxcast.data.features import rows, service
from paxcast.platform.errors import Invalid

DAYS = [date(2023, 6, 30), date(2024, 6, 30)]
ROWS = pl.DataFrame([{"passenger_id": f"p{n}", "as_of": day, "trips": n} for n in range(9) for day in DAYS])
ROWS = ROWS.with_columns(days_since_last_trip=3, spend=10.5)


def test_rows_come_back_by_whole_passengers(db, monkeypatch):
    monkeypatch.setattr(rows, "_ROWS_PER_BATCH", 2)
    with db.write() as conn:
        service.merge(conn, ROWS.reverse())
        parts = [part for shard in range(2) for part in rows.batches(conn, shard=(shard, 2))]
        assert pl.concat(parts).sort("passenger_id", "as_of").select(ROWS.columns).rows() == ROWS.rows()
        assert sum(part["passenger_id"].n_unique() for part in parts) == 9
        assert rows.days(conn) == dict.fromkeys(DAYS, 9)


def test_a_later_row_replaces_that_of_its_passenger_and_date(db):
    with db.write() as conn:
        service.merge(conn, ROWS.head(2))
        counts = service.merge(conn, ROWS.head(3).with_columns(age=pl.Series([None, 40, 41])))
        assert counts == {"new": 1, "changed": 1, "unchanged": 1}
        assert rows.of(conn, ["p0"])["age"].to_list() == [None, 40]
        with pytest.raises(Invalid, match="different values"):
            service.merge(conn, ROWS.with_columns(passenger_id=pl.lit("p0")))
