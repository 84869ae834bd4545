from datetime import date

import numpy as np
import polars as pl

from paxcast.data import deletion
from paxcast.data.sales import curves, series, service
from paxcast.data.sales.schemas import Departures, SeriesFilter

DAY = date(2024, 3, 13)


def observe(conn, name, *rows):
    frame = pl.DataFrame(rows, ["days_before", "cumulative_sales", "capacity"], orient="row")
    return service.merge(conn, frame.with_columns(service=pl.lit(name), departure_date=DAY))


def test_a_missing_day_is_unknown_and_a_missing_capacity_is_left(db):
    with db.write() as conn:
        observe(conn, "G7", (3, 0, 90), (1, 40, 100))
        assert +observe(conn, "G7", (1, 41, None)) == {"changed": 1}
        stored = curves.read(conn)
        np.testing.assert_array_equal(stored.sales, [[np.nan, 41, np.nan, 0]])
        np.testing.assert_array_equal(stored.capacity, [[np.nan, 100, np.nan, 90]])
        assert curves.read(conn, max_lead=1).sales.shape == (1, 2)
        assert curves.latest_day(conn) == date(2024, 3, 12)


def test_only_a_change_raises_the_revision_of_a_series(db):
    with db.write() as conn:
        for name in ("G7", "G9"):
            observe(conn, name, (0, 5, None))
        before = series.find(conn)["revision"]
        for name, sold in [("G7", 5), ("G9", 6)]:
            observe(conn, name, (0, sold, None))
        assert (series.find(conn)["revision"] > before).to_list() == [False, True]


def test_a_deleted_series_does_not_pass_its_id_on(db):
    with db.write() as conn:
        observe(conn, "G7", (0, 5, None))
        (before,) = series.find(conn, SeriesFilter(service=" g7"))["series_id"]
        assert deletion.delete(conn, "sales", Departures(service="G7")).deleted == 1
        observe(conn, "G9", (0, 5, None))
        assert series.find(conn)["series_id"].item() > before
