"""Unconstrained demand and the chance of selling out, against the truth of simulated trains."""

import argparse

import numpy as np
import polars as pl

from paxcast_models.booking import forecaster
from paxcast_models.booking.examples import make_examples
from paxcast_models.booking.legs import FULL
from paxcast_models.booking.outlook import outlook_with_legs
from paxcast_models.booking.seasons import day_number
from paxcast_models.simulation import simulate_trains, world

LOADS = 0.8, 1.0, 1.2, 1.4  # demand on the busiest leg over its seats
SHAPES = {"one leg": {"stops": 2}, "three legs": {"stops": 4}, "four classes": {"stops": 2, "fare_classes": 4}}
ORIGINS = day_number(world.END) - np.arange(84, -1, -21)
LEG = ["inventory", "departure_date", "leg"]


def forecast_legs(made):
    """Each leg's outlook at each of the origins, by a model fitted at the first, beside what really happened."""
    curves = made.curves()
    examples = make_examples(curves, np.full(len(curves.members), curves.day.min()), ["auto"], ORIGINS[0])
    fitted = forecaster.fit(examples, ["auto"], ORIGINS[0])[0]
    legs = pl.concat(outlook_with_legs(curves, fitted, origin, "auto", 0.8)[1] for origin in ORIGINS)
    board, alight = map(pl.Series, curves.stops[:-1].T)
    truth = made.truth.with_columns(inventory="service", leg=pl.int_ranges(board, alight))
    return legs.join(truth.explode("leg", empty_as_null=False).group_by(LEG).agg(pl.sum("demand", "final_sales")), LEG)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trains", type=int, default=4, help="of each shape and load")
    arguments = parser.parse_args()
    print("| Simulated trains | Demand over seats | Sales over true demand | Estimate over true demand | Its WAPE |")
    print("|---|---|---|---|---|")
    found = []
    for name, shape in SHAPES.items():
        for load in LOADS:
            seed = 100 * arguments.seed + len(found)
            found.append(legs := forecast_legs(simulate_trains(arguments.trains, 250, load=load, seed=seed, **shape)))
            sold, estimate, true = legs["final_sales"], legs["unconstrained_demand"], legs["demand"]
            figures = (f"{one.sum() / true.sum():.3f}" for one in (sold, estimate, (estimate - true).abs()))
            print(f"| {name} | {load} |", " | ".join(figures), "|", flush=True)

    chance, sold_out = pl.col("sell_out_probability"), pl.col("final_sales") >= FULL * pl.col("capacity")
    fifths = (
        pl.concat(found).group_by(fifth=(5 * chance).floor().clip(0, 4)).agg(pl.len(), chance.mean(), sold_out.mean())
    )
    print("\n| Chance of selling out | Legs | Mean chance | Sold out |\n|---|---|---|---|")
    for fifth, count, said, happened in fifths.sort("fifth").rows():
        print(f"| {fifth / 5:.0%} to {(fifth + 1) / 5:.0%} | {count:,} | {said:.1%} | {happened:.1%} |")


if __name__ == "__main__":
    main()
