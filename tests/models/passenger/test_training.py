from dataclasses import replace
from datetime import timedelta
from functools import cache
from hashlib import blake2b
from typing import get_args

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from paxcast_models import codec
from paxcast_models.calendar import Calendar
from paxcast_models.errors import UnfitData
from paxcast_models.passenger import bpnn, experiments
from paxcast_models.passenger.columns import HISTORY, RHYTHM
from paxcast_models.passenger.examples import Examples
from paxcast_models.passenger.features import as_columns, passenger_features, take
from paxcast_models.passenger.labels import ValueRules
from paxcast_models.passenger.model import NOBODY, PassengerModel
from paxcast_models.passenger.settings import PAPER_METHODS, Method, Settings
from paxcast_models.passenger.sources import DatedRows, Trips, sample_passengers
from paxcast_models.passenger.training import train
from paxcast_models.progress import silent
from paxcast_models.simulation import simulate_trips, world

CALENDAR, AS_OF = Calendar("CN"), world.END - timedelta(365)
SMALL = Settings(population=8, generations=3)
TRIPS = simulate_trips(3000, 4 * 365, seed=5)
PAST = TRIPS.filter(pl.col("departure_date") <= AS_OF)
PLAIN = PAST.filter(pl.col("passenger_id") < "SIM00001200").select("passenger_id", "departure_date", "fare")


def fit(trips=TRIPS, **settings):
    return train(Trips(trips, AS_OF, CALENDAR), replace(SMALL, **settings))


auto = cache(fit)


def features(trips=TRIPS, day=AS_OF):
    return as_columns(passenger_features(trips, day, 365, CALENDAR))


def forward_test(model):
    """The probabilities of the low-value passengers, their value today, and whether they rose in the next window."""
    now = features()
    rules = ValueRules.fit(now, SMALL)
    scores, rule = model.score(now, rules), rules.current
    low = scores.segment == "low"
    return scores.probability[low], rule.value(now)[low], rule.is_high_later(features(day=world.END), SMALL)[low]


def by_rule(amounts):
    """Three trips a year for each passenger, at the fares (passengers, years) of the years up to `AS_OF`."""
    who, year, back = np.indices((*amounts.shape, 3)).reshape(3, -1)
    days = (amounts.shape[1] - 1 - year) * 365 + back * 180
    dates = np.datetime64(AS_OF) - days.astype("timedelta64[D]")
    return pl.DataFrame({"passenger_id": who.astype(str), "departure_date": dates, "fare": amounts[who, year]})


def test_the_high_get_a_chance_of_lapsing_and_everybody_a_spend():
    model, now, later = auto()[0], features(), features(day=world.END)
    scores = model.score(now, model.rules)
    high, active = scores.segment == "high", scores.segment != "dormant"
    lapsed = ~model.rules.current.is_high_later(later, SMALL)[high]
    assert roc_auc_score(lapsed, scores.lapse_probability[high]) > 0.7
    assert scores.lapse_probability[high].mean() == pytest.approx(lapsed.mean(), abs=0.08)
    error, naive_error = (
        np.abs(spend - later["spend"])[active].sum() for spend in (scores.expected_spend, now["spend"])
    )
    assert error < 0.97 * naive_error
    assert scores.expected_spend[active].sum() == pytest.approx(later["spend"][active].sum(), rel=0.12)


def test_the_previous_segment_is_the_segment_of_a_window_before():
    before = features(day=AS_OF - timedelta(365))
    expected = ValueRules.fit(before, SMALL).current.segments(before, 365)
    assert np.array_equal(auto()[0].score(features(), auto()[0].rules).previous_segment, expected)


def test_reasons_have_figures_and_tell_prospects_apart():
    model = auto()[0]
    scores = model.score(features(), model.rules)
    for listed in (scores.probability >= model.threshold, scores.lapse_probability >= model.lapse_threshold):
        reasons = pl.Series(scores.reasons[listed].tolist()).str.split("; ").explode()
        assert reasons.str.contains(r"\d").all()
        assert reasons.str.extract(r"^(\D*)").value_counts()["count"].max() < 0.6 * listed.sum()


def test_a_history_without_its_rhythm_scores_almost_as_well():
    model, full = auto()[0], features()
    bare = full | dict.fromkeys(RHYTHM, np.full(len(full["trips"]), np.nan))
    with_rhythm, without = (model.score(rows, model.rules) for rows in (full, bare))
    low = without.segment == "low"
    assert (set(without.scored_on[low]), set(without.previous_segment)) == ({"history"}, {None})
    assert np.corrcoef(with_rhythm.probability[low], without.probability[low])[0, 1] > 0.97


def test_more_is_not_taken_for_better_where_it_is_not():
    """Here everybody spends freely every other year, so those who spent least are the ones who rise."""
    rng = np.random.default_rng(0)
    splurges = (np.arange(5) + np.arange(900)[:, None]) % 2 * rng.lognormal(5, 0.5, (900, 5))
    model, report = fit(by_rule(splurges + rng.uniform(5, 20, (900, 5))))
    assert report.quality.roc_auc > 0.75 > 0.4 > report.baselines[0].roc_auc
    assert "better than sorting by spend" in model.summary


def test_a_model_that_is_no_better_than_chance_has_no_threshold():
    model, report = fit(by_rule(np.random.default_rng(1).uniform(20, 400, (900, 3))))
    assert model.threshold == model.lapse_threshold == NOBODY
    assert "flags nobody, because it is no better than chance" in report.summary


@pytest.mark.parametrize("lacking", [(), (*HISTORY, *RHYTHM)], ids=["full rows", "short rows"])
def test_feature_rows_of_two_dates_train_a_model(lacking):
    days = AS_OF - timedelta(366), AS_OF
    parts = (
        passenger_features(PAST, day, 365, CALENDAR).filter(pl.col("trips") > 0).with_columns(as_of=day) for day in days
    )
    rows = pl.concat(parts).with_columns(pl.lit(None).alias(name) for name in lacking)
    model, report = train(DatedRows(rows, AS_OF), SMALL)
    probability, value, rose = forward_test(model)
    assert roc_auc_score(rose, probability) > roc_auc_score(rose, value) + 0.01
    assert report.members[-1].name == "rbm-gasa-bpnn"
    with pytest.raises(UnfitData, match="window_days=366"):
        train(DatedRows(rows, AS_OF), replace(SMALL, window_days=182))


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
    assert [(baseline.name, baseline.lead > baseline.margin > 0) for baseline in report.baselines] == [
        ("spend", True),
        ("value", True),
    ]


@pytest.mark.parametrize("method", get_args(Method)[1:])
def test_every_method_learns(method, monkeypatch):
    monkeypatch.setattr(bpnn, "_UPDATES", 300)
    model, report = fit(PLAIN, method=method)
    probability, _, rose = forward_test(model)
    assert roc_auc_score(rose, probability) > 0.72
    if method in PAPER_METHODS:
        assert bool(report.convergence.rbm_error) == ("rbm" in method)
        assert len(report.convergence.best_error) == (4 if "ga" in method else 0)


def test_the_paper_preset_is_one_network_on_sixty_bits():
    model, report = fit(
        PAST.filter(pl.col("passenger_id") < "SIM00001200"), method="rbm-gasa-bpnn", preset="paper", labels="kmeans"
    )
    assert model.classifiers["history"].blend.members["rbm-gasa-bpnn"].networks.first.shape == (1, 20, 61)
    assert len(model.rules.current.clusters.centres) == 8
    assert report.convergence.best_error == sorted(report.convergence.best_error, reverse=True)


def test_trips_after_as_of_change_no_label_feature_model_or_score():
    future = TRIPS.filter(pl.col("departure_date") > AS_OF)
    strangers = future.with_columns(pl.col("passenger_id") + "x", pl.col("fare") * 50)
    other = pl.concat([strangers, PAST, future.with_columns(pl.col("fare") * 50)])
    assert codec.encode(fit(other)) == codec.encode(auto())
    with_future = take(features(other), features(other)["lifetime_trips"] > 0)
    np.testing.assert_equal(with_future, features(PAST))


def test_validation_rows_are_unknown_to_training():
    forward = Examples.gather(Trips(PAST, AS_OF, CALENDAR), SMALL, silent)
    assert len(forward.training) == len(forward.cutoffs[-1].rows)
    assert forward.cutoffs[-1].period.end == forward.cutoffs[0].period.start
    short = Examples.gather(Trips(PAST, AS_OF, CALENDAR), replace(SMALL, window_days=540), silent)
    assert not short.forward
    assert not np.isin(short.validation.passenger, short.training.passenger).any()


def test_a_saved_model_scores_a_row_alike_in_any_batch():
    model, rows = auto()[0], features()
    reopened, together = codec.decode(codec.encode(model), PassengerModel), model.score(rows, model.rules)
    alone = [reopened.score(take(rows, slice(n, n + 1)), model.rules).probability[0] for n in range(300)]
    np.testing.assert_equal(alone, together.probability[:300])
    many = model.score({name: np.tile(values, 30) for name, values in rows.items()}, model.rules)
    np.testing.assert_equal(many.probability, np.tile(together.probability, 30))
    np.testing.assert_equal(many.reasons, np.tile(together.reasons, 30))


@pytest.mark.parametrize(
    "trips",
    [
        pytest.param(PLAIN.with_columns(fare=100.0), id="one fare"),
        pytest.param(PLAIN.with_columns(fare=0.0), id="no fares"),
        pytest.param(
            PLAIN.with_columns(fare=pl.when(pl.row_index() == 5000).then(1e12).otherwise("fare")), id="a whale"
        ),
        pytest.param(PLAIN.with_columns(fare=pl.col("fare") - 400), id="some credits"),
    ],
)
def test_awkward_data_gives_a_sound_model(trips):
    model, report = fit(trips, method="logistic")
    scores = model.score(features(trips), model.rules)
    assert report.quality.roc_auc > 0.7
    assert np.isfinite(scores.probability[scores.segment == "low"]).all()
    assert np.isfinite(scores.expected_spend[scores.segment != "dormant"]).all()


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
    lowest = sorted(
        PAST["passenger_id"].unique(), key=lambda name: blake2b(b"\0" + name.encode(), digest_size=8).digest()
    )
    assert set(sample["passenger_id"]) == set(lowest[:100])  # so no library's version can change it
    assert sample_passengers(PAST.iter_slices(7000), most=100).equals(sample)


def test_the_experiments_cover_five_methods_and_the_grid(monkeypatch):
    monkeypatch.setattr(experiments, "HIDDEN_UNITS", [5, 10])
    monkeypatch.setattr(bpnn, "_UPDATES", 100)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    settings = replace(SMALL, method="rbm-gasa-bpnn", preset="paper")
    comparison, sweep = experiments.run_experiments(Trips(PLAIN, AS_OF, CALENDAR), settings, seeds=2)
    assert comparison.select("method", "seed").rows() == [(method, n) for method in PAPER_METHODS for n in (0, 1)]
    assert sweep.select("hidden_units", "learning_rate").n_unique() == 8
    assert (comparison["precision"] > comparison["precision_at_base_rate"] + 0.2).all()
