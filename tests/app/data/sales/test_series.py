import polars as pl
import pytest

from paxcast.data.sales import series
from paxcast.data.sales.schemas import SeriesFilter


@pytest.mark.parametrize(
    ("names", "field", "message"),
    [
        ({"service": "G110"}, "service", "none has service “G110”. Did you mean “G101”?"),
        ({"service": "g101", "cabin": "first"}, "cabin", "none has service “g101” and cabin “first”."),
    ],
)
def test_names_that_match_nothing_say_which_is_wrong(names, field, message):
    known = pl.DataFrame({"service": ["G101", "K4"], "cabin": ["second", "first"]})
    error = series.no_such(known, SeriesFilter(**names))
    assert (error.field, error.message) == (field, f"There is no such series: {message}")
