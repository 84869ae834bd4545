"""The Python API gives the command line's numbers, for either kind of frame."""

import doctest
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import paxcast
from paxcast.entry import frames
from paxcast_models.simulation import simulate_sales, simulate_trips

SALES = simulate_sales(series=2, days=120, lead=14, fares=True)


def assert_as_written(rows, path):
    """`rows` are those of the file, in the columns that they have."""
    rows = pl.from_pandas(rows).with_columns(pl.selectors.datetime().dt.date())
    written = pl.read_csv(path).select(rows.columns)
    as_read = pl.read_csv(rows.write_csv().encode(), schema=written.schema)
    assert_frame_equal(*(frame.with_columns(pl.col(pl.String).fill_null("")) for frame in (as_read, written)))


def test_the_docstrings_examples_run():
    outcome = doctest.testmod(frames)
    assert (outcome.failed, outcome.attempted > 10) == (0, True)


def test_forecasts_are_the_services(cli, tmp_path):
    SALES.write_csv(tmp_path / "sales.csv")
    cli("import", "sales", "sales.csv")
    cli("calendar", "country", "CN")
    cli("train", "forecasts")
    cli("forecast", "--details", "--level", "0.9", "--out", "forecasts.csv")
    found = paxcast.forecast(pd.read_csv(tmp_path / "sales.csv"), country="cn", level=0.9)
    assert_as_written(found, tmp_path / "forecasts.csv")


def test_scores_are_the_services(cli, tmp_path):
    simulate_trips(passengers=1200).write_csv(tmp_path / "trips.csv")
    cli("import", "trips", "trips.csv")
    cli("train", "passengers", "--method", "logistic", "--country", "CN")
    cli("classify", "--details", "--out", "scores.csv")
    found = paxcast.classify(pd.read_csv(tmp_path / "trips.csv"), method="logistic", country="CN")
    assert_as_written(found, tmp_path / "scores.csv")


def test_a_frame_takes_an_imports_names_and_options():
    theirs = SALES.rename({"service": "Zug"}).with_columns(pl.col("departure_date").dt.strftime("%d/%m/%Y"))
    found = paxcast.forecast(theirs, map=["Zug=service"], date_order="day-first", method="regression")
    assert_frame_equal(found, paxcast.forecast(SALES, method="regression"))


@pytest.mark.parametrize(
    ("sales", "options", "cause"),
    [
        (SALES.with_columns(cumulative_sales=-7), {}, "cumulative_sales"),
        (SALES, {"levle": 0.9}, "levle"),
        (SALES, {"service": "G404"}, "G404"),
        (SALES, {"country": "Atlantis"}, "country"),
        (SALES.clear(), {}, "no "),
        ("sales.csv", {}, "frame is needed"),
    ],
)
def test_bad_input_is_refused_with_its_cause(sales, options, cause):
    with pytest.raises(paxcast.PaxcastError, match=cause):
        paxcast.forecast(sales, **options)


def test_every_public_name_loads_but_none_until_it_is_used():
    assert [getattr(paxcast, name).__name__ for name in paxcast.__all__] == paxcast.__all__
    subprocess.run([sys.executable, "-c", "import paxcast, sys; assert 'numpy' not in sys.modules"], check=True)
