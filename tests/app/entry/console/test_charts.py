"""Axes and their ticks."""

from hypothesis import given
from hypothesis import strategies as st

from paxcast.entry.console import charts


@given(st.lists(st.integers(-(10**9), 10**9).map(lambda thousandths: thousandths / 1000), max_size=5), st.booleans())
def test_a_scale_holds_every_value_under_a_few_distinct_labels(values, whole):
    axis = charts.scale("", values, whole=whole)
    assert all(0 <= axis.at(value) <= 100 for value in values)
    assert 2 <= len(set(axis.ticks.values())) == len(axis.ticks) <= charts.TICKS + 2


def test_ticks_are_round_and_short():
    assert list(charts.scale("", [4_200_000]).ticks.values()) == ["0", "1M", "2M", "3M", "4M", "5M"]
    assert list(charts.scale("", [0.07], suffix="%").ticks.values()) == ["0%", "2%", "4%", "6%", "8%"]
    assert list(charts.countdown(2).ticks.values()) == ["0", "1", "2"]


def test_one_category_has_one_label():
    assert charts.categories("", ["Jul 2025"]).ticks == {0: "Jul 2025"}
