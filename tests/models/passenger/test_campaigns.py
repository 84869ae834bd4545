import numpy as np
import polars as pl
import pytest

from paxcast_models.passenger.campaigns import draw_groups, estimate_effect


def ids(count):
    return pl.Series([f"P{number}" for number in range(count)], dtype=pl.String)


@pytest.mark.parametrize(
    ("count", "share", "places"),
    [(500, 0.1, 50), (20, 0.1, 2), (997, 0.15, 150), (10, 0.7, 7), (9, 0, 0), (9, 1, 9), (0, 0.1, 0)],
)
def test_the_control_group_is_exactly_the_share(count, share, places):
    assert (draw_groups(ids(count), share, "spring") == "control").sum() == places


def test_control_groups_are_balanced_by_rank_and_differ_by_name():
    spring, autumn = ((draw_groups(ids(5000), 0.1, name) == "control").to_numpy() for name in ("spring", "autumn"))
    assert (spring.reshape(-1, 10).sum(axis=1) == 1).all()
    assert (spring & autumn).sum() == pytest.approx(50, abs=20)


def simulated_effects(passengers, lift, campaigns):
    """Campaigns on passengers whose spend is as skewed as real spend, with what each truly added."""
    rng, names = np.random.default_rng(0), ids(passengers)
    for number in range(campaigns):
        rate = np.sort(rng.gamma(2, 1.5, passengers))[::-1]
        contacted = (draw_groups(names, 0.1, str(number)) == "contact").to_numpy()
        fares = rng.lognormal(6, 0.8, passengers)
        spend = rng.poisson(rate * (1 + lift * contacted)) * fares
        expected = rate * rng.lognormal(6, 0.5, passengers)
        yield estimate_effect(spend, contacted, expected[:, None]), lift * np.mean(rate * fares)


def test_with_no_effect_the_interval_covers_zero_95_times_in_100():
    covered = [effect.low <= 0 <= effect.high for effect, _ in simulated_effects(400, 0, 600)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)


def test_a_planted_effect_is_found_and_sized():
    effects = list(simulated_effects(5000, 0.3, 40))
    assert np.mean([effect.low > 0 for effect, _ in effects]) > 0.9
    assert np.mean([effect.difference / truth for effect, truth in effects]) == pytest.approx(1, abs=0.07)
