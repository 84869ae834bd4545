from datetime import date

import polars as pl
from polars.testing import assert_frame_equal, assert_frame_not_equal

from paxcast_models.simulation import simulate_sales, simulate_trains, simulate_trips
from paxcast_models.simulation.world import END

DAY = pl.col("departure_date")


def test_the_seed_decides_everything():
    for simulate in (lambda seed: simulate_sales(2, 60, seed=seed), lambda seed: simulate_trips(200, seed=seed)):
        assert_frame_equal(simulate(1), simulate(1))
        assert_frame_not_equal(simulate(1), simulate(2))


def test_curves_have_weekdays_holidays_cancellations_and_sell_outs():
    sales = simulate_sales(8, 730).sort("service", "cabin", "departure_date", "days_before")
    assert sales.select("service", "cabin").n_unique() == 8
    assert sales["service"].str.starts_with("SIM").all()
    assert sales.select((DAY - pl.duration(days="days_before")).max()).item() == END
    assert (sales["cumulative_sales"].diff().filter(sales["days_before"].diff() == 1) > 0).any()

    finals = sales.filter(days_before=0).with_columns(load=pl.col("cumulative_sales") / pl.col("capacity"))
    assert 0.02 < (finals["load"] >= 1).mean() < 0.4
    assert finals["load"].max() <= 1.04
    by_weekday = dict(finals.group_by(DAY.dt.weekday()).agg(pl.mean("load")).rows())
    assert by_weekday[5] > 1.2 * by_weekday[6]
    assert finals.filter(departure_date=date(2024, 9, 30))["load"].mean() > 1.2 * finals["load"].mean()


def test_passengers_grow_and_lapse():
    trips = simulate_trips(3000)
    assert trips["passenger_id"].str.starts_with("SIM").all()
    assert set(trips["cabin"]) == {"economy", "business", "first"}
    assert trips["discount"].is_between(0.2, 1).all()
    assert (2025 - trips["birth_year"].drop_nulls()).is_between(18, 90).all()
    years = trips.group_by("passenger_id").agg(
        before=DAY.is_between(date(2023, 7, 1), date(2024, 6, 30)).sum(), after=(date(2024, 6, 30) < DAY).sum()
    )
    regular = years.filter(pl.col("before") >= 3)
    assert (regular["after"] == 0).mean() > 0.03
    assert (regular["after"] >= 2 * regular["before"]).mean() > 0.03


def test_fares_rise_towards_departure_and_change_no_ticket():
    priced = simulate_sales(2, 60, fares=True)
    assert_frame_equal(priced.drop("fare", "cumulative_revenue"), simulate_sales(2, 60))
    finals = priced.filter(days_before=0)
    assert finals["fare"].mean() > 1.3 * priced.filter(days_before=40)["fare"].mean()
    assert (finals["cumulative_revenue"] / finals["cumulative_sales"] / finals["fare"]).is_between(0.5, 1).all()


def test_trains_share_seats_and_lose_demand_only_while_closed():
    made = simulate_trains(1, 60, stops=3, fare_classes=3, seats=80, load=1.2)
    first_stop, *_ = made.timetable["stops"][0].split(">")
    first_leg = made.truth.filter(origin=first_stop).group_by(DAY).agg(pl.sum("final_sales"))
    assert first_leg["final_sales"].max() <= 80
    keys = ["origin", "destination", "fare_class", "departure_date"]
    departed = made.sales.filter(DAY <= END).group_by(keys).agg(pl.max("closed", "cumulative_sales"))
    departed = departed.join(made.truth, on=keys)
    assert (departed["cumulative_sales"] == departed["final_sales"]).all()
    lost = dict(departed.group_by("closed").agg((pl.col("demand") - pl.col("final_sales")).sum()).rows())
    assert lost[False] == 0 < lost[True]


def test_on_a_ladder_nobody_pays_more_than_the_cheapest_open_fare():
    sales = simulate_trains(1, 30, stops=2, fare_classes=2, load=0.8, frat5=3).sales
    finals = (
        sales.filter(DAY <= END)
        .group_by(DAY)
        .agg(closed=pl.col("closed").any(), dear=pl.col("cumulative_sales").filter(pl.col("fare_class") == "Y").max())
    )
    assert finals.filter(closed=False)["dear"].max() == 0 < finals.filter(closed=True)["dear"].max()
