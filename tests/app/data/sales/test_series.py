from datetime import date

import polars as pl
import pytest

from paxcast.data.sales import series, service
from paxcast.data.sales.schemas import SeriesFilter
from paxcast.platform.errors import NotFound


@pytest.mark.parametrize(
    ("names", "field", "message"),
    [
        ({"service": "G110"}, "service", "none has service “G110”. Did you mean “G101”?"),
        ({"service": "g101", "cabin": "first"}, "cabin", "none has service “g101” and cabin “first”."),
    ],
)
def test_names_that_match_nothing_say_which_is_wrong(db, names, field, message):
    sold = pl.DataFrame({"service": ["G101", "K4"], "cabin": ["second", "first"]})
    with db.write() as conn:
        assert series.require(conn, SeriesFilter()).is_empty()
        service.merge(conn, sold.with_columns(departure_date=date(2024, 3, 13), days_before=0, cumulative_sales=5))
        assert series.require(conn, SeriesFilter(service="k4")).height == 1
        with pytest.raises(NotFound) as refused:
            series.require(conn, SeriesFilter(**names))
    assert (refused.value.field, refused.value.message) == (field, f"There is no such series: {message}")
