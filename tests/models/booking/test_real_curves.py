"""Curves as feeds really deliver them."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from paxcast_models.booking.curves import Curves
from paxcast_models.booking.methods import NAMES
from paxcast_models.simulation import simulate_sales
from tests.models.booking.making import (
    LEADS,
    MONDAY,
    OBSERVED,
    TODAY,
    _,
    curves_of,
    live,
    market_of,
    one_series,
    replayed,
    wape,
)

DAY, LEAD, SALES = pl.col("departure_date"), pl.col("days_before"), pl.col("cumulative_sales")


def test_a_gap_is_bridged_only_once_the_snapshot_after_it_is_known():
    curves, only = one_series({10: [40, _, _, _, 20]}), np.array([0])
    assert curves.known(only, 2, np.array([MONDAY + 10])) == [30]
    assert np.isnan(curves.known(only, 2, np.array([MONDAY + 9])))


def test_snapshots_only_at_collection_points_lose_little(market):
    points = market.filter(LEAD.is_in([63, 56, 49, 42, 35, 28, 21, 14, 7, 3, 1, 0]))
    assert wape(replayed(curves_of(points))) < 1.05 * wape(replayed(curves_of(market)))


def test_a_stale_snapshot_is_forecast_from_its_own_lead(market, fitted):
    fresh, stale = (live(curves_of(rows), fitted=fitted) for rows in (market, market.filter(OBSERVED <= TODAY - 5)))
    both = stale.join(fresh, on=["series_id", "departure_date"]).filter(LEAD <= 7)
    assert set(both["snapshot_date"]) == {date(2025, 6, 25)}
    assert both["days_before"].equals(both["days_before_right"])
    assert both["mean"].sum() == pytest.approx(both["mean_right"].sum(), rel=0.1)
    assert (both["high"] - both["low"]).sum() > (both["high_right"] - both["low_right"]).sum()


def test_sales_that_stop_mean_a_full_departure_unless_they_stop_every_week():
    def forecast(usual):
        rows = {day: usual if day % 7 == 0 else [100, 80, 60, 40] for day in range(1, 21)} | {21: [_, 60, 60, 60]}
        return live(one_series(rows), origin=MONDAY + 20)["forecast"].item()

    assert forecast([80, 60, 40, 20]) < 75 < forecast([80, 60, 60, 60])


def test_cancellations_can_take_the_forecast_below_sales_in_hand():
    rows = {day: [90 + day % 3, 100 + day % 3] for day in range(30)} | {30: [_, 100]}
    assert live(one_series(rows), origin=MONDAY + 29)["forecast"].item() == pytest.approx(90, abs=1.5)


@pytest.mark.parametrize("method", NAMES)
def test_every_method_copes_with_missed_days_missing_finals_and_a_thin_timetable(market, method):
    rows = market.filter(
        DAY.dt.weekday().is_in([1, 5]) | (date(2025, 7, 10) == DAY), OBSERVED % 5 != 0, cabin="economy"
    )
    found = live(curves_of(rows), method)
    assert found.height == rows.filter(date(2025, 6, 30) < DAY).n_unique(["service", "departure_date"])
    assert found.select(pl.col("forecast").is_between("low", "high").all(ignore_nulls=False)).item()


def test_leads_of_a_year_are_forecast():
    rows = simulate_sales(1, 120, lead=365, seed=1)
    far = live(curves_of(rows)).filter(LEAD > 300)
    assert far["days_before"].max() >= 363
    assert far["forecast"].mean() == pytest.approx(rows.filter(days_before=0)["cumulative_sales"].mean(), rel=0.3)


def test_a_lead_that_no_past_curve_reaches_goes_by_past_finals():
    rows = {day: [50, 40, _, _, _] for day in range(30)} | {33: [_, _, _, _, 5]}
    assert live(one_series(rows), origin=MONDAY + 29)["forecast"].item() == pytest.approx(50)


@pytest.mark.parametrize("days_ago", [0, 3])
@pytest.mark.parametrize(("factor", "nights"), [(2, 1), (0, 1), (2, 2), (3, 5)])
def test_doubled_or_emptied_snapshots_are_as_if_they_had_been_missed(market, fitted, days_ago, factor, nights):
    that_night = (TODAY - days_ago - OBSERVED).is_between(0, nights - 1)
    wrong = live(
        curves_of(market.with_columns(cumulative_sales=SALES * pl.when(that_night).then(factor).otherwise(1))),
        fitted=fitted,
    )
    missed = live(curves_of(market.filter(~that_night)), fitted=fitted)
    assert_frame_equal(wrong.drop("glitch"), missed.drop("glitch"))
    assert set(wrong["glitch"]) == {days_ago == 0}


@pytest.mark.parametrize("put_right", [0, 3])
def test_a_new_level_is_believed_after_a_week_and_a_return_from_it_at_once(market, put_right):
    doubled = (TODAY - OBSERVED).is_between(put_right, 12)
    curves = curves_of(market.with_columns(cumulative_sales=SALES * pl.when(doubled).then(2).otherwise(1)))
    leads, departures = np.nonzero(curves.glitched & (curves.day > TODAY))
    assert set(TODAY - curves.day[departures] + leads) == set(range(6, 13))


def classes_of_a_train(wrong, nights, days_ago=0, service="G1"):
    """Curves of six classes from full to thin, whose `wrong` ones are doubled, and the cells that are."""
    rates = np.array([6, 2, 0.6, 0.3, 0.2, 0.1])[:, None, None]
    sound = market_of(np.random.default_rng(1).poisson(rates, (6, 100, LEADS)))
    series, day, sales = sound.series[:-1], sound.day[:-1], sound.sales[:-1, :-1].T
    age = TODAY - days_ago - day[:, None] + np.arange(LEADS)
    doubled = (age >= 0) & (age < nights) & np.isin(series, wrong)[:, None] & ~np.isnan(sales)
    members = [replace(member, service=service) for member in sound.members]
    return Curves(members, series, day, sales * (1 + doubled)), doubled


@pytest.mark.parametrize(("nights", "days_ago"), [(1, 0), (1, 3), (3, 2)])
def test_a_services_doubled_snapshot_is_ignored_for_its_thin_classes_too(nights, days_ago):
    together, doubled = classes_of_a_train(range(6), nights, days_ago)
    alone, _doubled = classes_of_a_train(range(6), nights, days_ago, service="")
    assert np.array_equal(together.glitched[:-1, :-1].T, doubled)
    assert not alone.glitched[:, alone.series == 5].any()


def test_one_doubled_class_leaves_the_others_of_its_service_alone():
    curves, doubled = classes_of_a_train([0], nights=1)
    assert np.array_equal(curves.glitched[:-1, :-1].T, doubled)


def test_one_absurd_figure_is_ignored_but_a_group_booking_is_not():
    history = {day: [100, 60, 55, 50] for day in range(20)}
    curves = one_series(history | {20: [_, 5500, 55, 50], 21: [_, _, 110, 50]})
    assert (curves.glitches(20), curves.glitches(21)) == ({1: 5500}, {})
    assert curves.snapshots(20) == {2: 55, 3: 50}


def test_a_lone_snapshot_of_zero_is_ignored_but_a_cancelled_departure_is_not():
    curves = one_series({0: [0, 60, 55, 50], 1: [_, 0, 55, 50]})
    assert (curves.glitches(0), curves.glitches(1)) == ({}, {1: 0})


def test_a_spike_that_was_put_right_hardly_moves_the_forecast(market, fitted):
    cell = (date(2025, 7, 7) == DAY) & (LEAD == 12) & (pl.col("service") == "SIM101")
    spiked = market.with_columns(cumulative_sales=SALES * pl.when(cell).then(2).otherwise(1))
    sound, found = (live(curves_of(rows), fitted=fitted).filter(days_before=7) for rows in (market, spiked))
    assert found["forecast"].to_list() == pytest.approx(sound["forecast"].to_list(), rel=0.005)


def test_sound_curves_have_no_glitches(market):
    assert not curves_of(market).glitched.any()


def test_a_series_that_never_sells_is_forecast_to_sell_nothing(market):
    rows = market.filter(date(2025, 6, 30) - timedelta(60) < DAY, cabin="business").with_columns(cumulative_sales=0)
    assert live(curves_of(rows))["forecast"].max() == 0
