import numpy as np

from paxcast_models.passenger.coding import Coding


def column(*values):
    return np.array(values, float)[:, None]


def test_five_levels_of_equal_size():
    x = column(*range(10))
    assert Coding.fit(x, cumulative=False).cuts.tolist() == [[1.5, 3.5, 5.5, 7.5]]
    assert Coding.fit(x, cumulative=False).bits(column(-9, 4, 99)).tolist() == np.eye(5)[[0, 2, 4]].tolist()
    assert Coding.fit(x, cumulative=True).bits(column(-9, 4, 99)).tolist() == [[0] * 4, [1, 1, 0, 0], [1] * 4]


def test_a_value_that_most_share_takes_one_level():
    ones = Coding.fit(column(*[1] * 96, 2, 3, 4, 5), cumulative=False)
    assert ones.levels(column(1, 2, 3, 4, 5)).ravel().tolist() == [0, 1, 2, 3, 4]
    full = Coding.fit(column(0.5, *[1] * 99), cumulative=False)
    assert full.levels(column(0.5, 1)).ravel().tolist() == [0, 1]


def test_an_unknown_value_is_spread_as_the_known_ones_were():
    coding = Coding.fit(column(0, 0, 0, 1, np.nan), cumulative=False)
    assert coding.bits(column(np.nan)).tolist() == [[0.75, 0.25, 0, 0, 0]]
