from dataclasses import replace
from datetime import timedelta
from functools import cache
from typing import get_args

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from paxcast_models import codec
from paxcast_models.calendar import Calendar
from paxcast_models.errors import UnfitData
from paxcast_models.passenger import experiments
from paxcast_models.passenger.examples import Examples
from paxcast_models.passenger.features import as_columns, passenger_features, take
from paxcast_models.passenger.labels import ValueRule
from paxcast_models.passenger.model import LOW, PassengerModel
from paxcast_models.passenger.settings import PAPER_METHODS, Method, Settings
from paxcast_models.passenger.training import sample_passengers, train
from paxcast_models.progress import silent
from paxcast_models.simulation import simulate_trips, world

CALENDAR, AS_OF = Calendar("CN"), world.END - timedelta(365)
SMALL = Settings(population=8, generations=3)
TRIPS = simulate_trips(3000, 4 * 365, seed=5)
PAST = TRIPS.filter(pl.col("departure_date") <= AS_OF)


def fit(trips=TRIPS, **settings):
    return train(trips, AS_OF, replace(SMALL, **settings), CALENDAR)


auto = cache(fit)


def features(trips=TRIPS, day=AS_OF):
    return as_columns(passenger_features(trips, day, 365, CALENDAR))


def forward_test(model):
    """The probabilities of the low-value passengers, their value today, and whether they rose in the next window."""
    now = features()
    standard = ValueRule.fit(now, "top-fifth", 0)
    scores = model.score(now, standard)
    low = scores.segment == LOW
    return scores.probability[low], standard.value(now)[low], standard.is_high(features(day=world.END))[low]


def test_auto_beats_ranking_by_value_forward_in_time_at_the_real_rate():
    model, report = auto()
    probability, value, rose = forward_test(model)
    assert roc_auc_score(rose, probability) > max(roc_auc_score(rose, value) + 0.02, 0.8)
    assert probability.mean() == pytest.approx(rose.mean(), abs=0.025)
    assert [member.name for member in report.members] == ["bg-nbd", "logistic", "boosting", "rbm-gasa-bpnn"]
    assert sum(member.weight for member in report.members) == pytest.approx(1)
    assert (report.validation, report.floor.name) == ("forward", "rank-by-value")
    assert sum(each.passengers for each in report.classes) == (features(day=AS_OF - timedelta(365))["trips"] > 0).sum()
    assert report.correlations["trips"] > 0.5


@pytest.mark.parametrize("method", get_args(Method)[1:])
def test_every_method_learns(method):
    model, report = fit(method=method)
    probability, _, rose = forward_test(model)
    assert roc_auc_score(rose, probability) > 0.72
    if method in PAPER_METHODS:
        assert bool(report.convergence.rbm_error) == ("rbm" in method)
        assert len(report.convergence.best_error) == (4 if "ga" in method else 0)


def test_the_paper_preset_is_one_network_on_sixty_bits():
    model, report = fit(method="rbm-gasa-bpnn", preset="paper", labels="kmeans")
    assert model.classifiers["history"].blend.members["rbm-gasa-bpnn"].networks.first.shape == (1, 20, 61)
    assert len(model.standard.clusters.centres) == 8
    assert report.convergence.best_error == sorted(report.convergence.best_error, reverse=True)


def test_trips_after_as_of_change_no_label_feature_model_or_score():
    future = TRIPS.filter(pl.col("departure_date") > AS_OF)
    strangers = future.with_columns(pl.col("passenger_id") + "x", pl.col("fare") * 50)
    other = pl.concat([strangers, PAST, future.with_columns(pl.col("fare") * 50)])
    assert codec.encode(fit(other)) == codec.encode(fit(PAST)) == codec.encode(auto())
    labels = [Examples.gather(trips, AS_OF, SMALL, CALENDAR, silent).everything.rises for trips in (PAST, other)]
    assert np.array_equal(*labels)
    with_future = take(features(other), features(other)["lifetime_trips"] > 0)
    np.testing.assert_equal(with_future, features(PAST))
    scores = [auto()[0].score(rows, ValueRule.fit(rows, "top-fifth", 0)) for rows in (features(PAST), features(other))]
    np.testing.assert_equal(*(each.probability[each.segment == LOW] for each in scores))


def test_validation_rows_are_unknown_to_training():
    forward = Examples.gather(PAST, AS_OF, SMALL, CALENDAR, silent)
    assert len(forward.training) == len(forward.cutoffs[-1].rows)
    assert forward.cutoffs[-1].day + timedelta(365) == forward.cutoffs[0].day
    short = Examples.gather(PAST, AS_OF, replace(SMALL, window_days=540), CALENDAR, silent)
    assert not short.forward
    assert not np.isin(short.validation.passenger, short.training.passenger).any()


def test_a_saved_model_scores_a_row_alike_in_any_batch():
    model, rows = auto()[0], features()
    reopened, together = codec.decode(codec.encode(model), PassengerModel), model.score(rows, model.standard)
    alone = [reopened.score(take(rows, slice(n, n + 1)), model.standard).probability[0] for n in range(300)]
    np.testing.assert_equal(alone, together.probability[:300])
    many = model.score({name: np.tile(values, 30) for name, values in rows.items()}, model.standard)
    np.testing.assert_equal(many.probability, np.tile(together.probability, 30))
    np.testing.assert_equal(many.reasons, np.tile(together.reasons, (30, 1)))


@pytest.mark.parametrize(
    "trips",
    [
        pytest.param(PAST.select("passenger_id", "departure_date", "fare"), id="no optional column"),
        pytest.param(PAST.with_columns(fare=100.0), id="one fare"),
        pytest.param(PAST.with_columns(fare=0.0), id="no fares"),
        pytest.param(
            PAST.with_columns(fare=pl.when(pl.row_index() == 5000).then(1e12).otherwise("fare")), id="a whale"
        ),
        pytest.param(PAST.with_columns(fare=pl.col("fare") - 400), id="some credits"),
    ],
)
def test_awkward_data_gives_a_sound_model(trips):
    model, report = fit(trips)
    scores = model.score(features(trips), model.standard)
    assert report.quality.roc_auc > 0.7
    assert np.isfinite(scores.probability[scores.segment == LOW]).all()


@pytest.mark.parametrize(
    ("trips", "reason"),
    [
        (
            PAST.filter(pl.col("departure_date") > AS_OF - timedelta(412)),
            "needs 730 days of trips, has 412. Use a shorter window: window_days=206",
        ),
        (PAST.filter(pl.col("passenger_id") < "SIM00000050"), "Too few passengers"),
        (PAST.with_columns(passenger_id=pl.row_index().cast(pl.String)), ", 0 rose"),
        (PAST.filter(pl.col("departure_date") < AS_OF - timedelta(100)), "who rose by then is unknown"),
        (PAST.clear(), "no trips up to"),
    ],
)
def test_unfit_data_gives_its_reason(trips, reason):
    with pytest.raises(UnfitData, match=reason):
        fit(trips)


def test_the_sample_holds_whole_passengers_however_they_are_batched():
    sample = sample_passengers([PAST], most=100)
    assert sample.equals(PAST.filter(pl.col("passenger_id").is_in(sample["passenger_id"].implode())))
    assert sample["passenger_id"].n_unique() == 100
    assert sample_passengers(PAST.iter_slices(7000), most=100).equals(sample)


def test_the_experiments_cover_five_methods_and_the_grid(monkeypatch):
    monkeypatch.setattr(experiments, "HIDDEN_UNITS", [5, 10])
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    settings = replace(SMALL, method="rbm-gasa-bpnn", preset="paper")
    comparison, sweep = experiments.run_experiments(TRIPS, AS_OF, settings, CALENDAR, seeds=2)
    assert comparison.select("method", "seed").rows() == [(method, n) for method in PAPER_METHODS for n in (0, 1)]
    assert sweep.select("hidden_units", "learning_rate").n_unique() == 8
    assert (comparison["precision"] > comparison["precision_at_base_rate"] + 0.2).all()
