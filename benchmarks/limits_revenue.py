"""The revenue that bid prices and booking limits earn, beside the standard methods. The markets are simulated."""

import argparse
from datetime import timedelta
from itertools import permutations
from pathlib import Path

import numpy as np
from harness import PUBLIC_DATA
from limits_peers import PEERS, forecast, linear_program

from paxcast_models.booking.seasons import day_number
from paxcast_models.control import bid_prices
from paxcast_models.control.limits import booking_limits
from paxcast_models.simulation import simulate_trains
from paxcast_models.simulation.ledger import Ledger
from paxcast_models.simulation.trains import Simulated

LEAD, HISTORY = 27, 140  # days on sale before the day of departure; departures sold under the carrier's own rule
MARKETS = {
    "railway": {"stops": 5, "seats": 160, "load": 1.35},
    "airline": {"stops": 2, "fare_classes": 6, "seats": 150, "load": 1.25},
    "ladder": {"stops": 2, "fare_classes": 6, "seats": 150, "load": 1.7, "frat5": 1.8},
}


def hub_and_spoke(rng, spokes=5, periods=200):
    """Flights to and from a hub, with a cheap early class and a dear late one for every pair of towns."""
    pairs, spoke = np.array(list(permutations(range(spokes + 1), 2))), np.arange(1, spokes + 1)[:, None]
    uses = np.tile(np.vstack([pairs[:, 0] == spoke, pairs[:, 1] == spoke]), 2)
    cheap, size, time = rng.uniform(30, 90, len(pairs)), rng.random(len(pairs)), np.linspace(0, 1, periods)[:, None]
    arrivals = np.hstack([(1 - time**3) * size, time**3 * size]) / size.sum()
    seats = np.round(uses @ arrivals.sum(axis=0) / rng.uniform(1, 1.6)).astype(int)
    return seats, uses, np.concatenate([cheap, 4 * cheap]), arrivals


def mean_revenue(seats, uses, fares, arrivals, prices, runs=2000):
    rng, left, revenue = np.random.default_rng(0), np.tile(seats, (runs, 1)), 0
    for period, chances in enumerate(arrivals):
        request = chances.cumsum().searchsorted(rng.random(runs))  # one past the last product is no request
        needs, offer = np.pad(uses.T, [(0, 1), (0, 0)])[request], np.append(fares, 0)[request]
        cost = (needs * prices[period, np.arange(len(seats)), left]).sum(axis=1)
        sells = (left >= needs).all(axis=1) & (offer >= cost)
        left, revenue = left - needs * sells[:, None], revenue + offer[sells].sum()
    return revenue / runs


def networks(seed):
    """Paxcast's revenue over each benchmark's, as a mean over the problems."""
    ratios = []
    if PUBLIC_DATA:
        title, names = "Topaloglu's 24 problems", ["his Lagrangian policy", "his LP bid prices", "his upper bound"]
        with np.load(Path(PUBLIC_DATA, "network", "hub_and_spoke.npz")) as stored:
            for name in sorted({key.partition("/")[0] for key in stored}):
                problem = [stored[f"{name}/{part}"] for part in ("capacity", "uses", "fares", "arrivals")]
                ratios.append(mean_revenue(*problem, bid_prices(*problem)) / stored[f"{name}/published"])
    else:
        title, names = "12 simulated hub-and-spoke problems", ["the linear program's upper bound"]
        for number in range(12):
            seats, uses, fares, arrivals = problem = hub_and_spoke(np.random.default_rng([seed, number]))
            bound = linear_program(uses, fares, arrivals.sum(axis=0), seats[None])[0]
            ratios.append([mean_revenue(*problem, bid_prices(*problem)) / bound])
    found = zip(np.mean(ratios, axis=0), names, strict=True)
    print(f"{title}:", ", ".join(f"{ratio:.3f} of {name}" for ratio, name in found), end="\n\n")


# A policy sees the ledgers on the evening of `today`, and gives each one's limits for the departures `selling`.


def first_come(ledgers, today, selling):
    return [np.full((len(selling), ledger.train.products.height), np.inf) for ledger in ledgers]


def standard(method):
    def policy(ledgers, today, selling):
        for ledger in ledgers:
            fares, rates = forecast(ledger, today)
            demand = rates.cumsum(axis=1)[selling, selling - today - 1]
            yield method(ledger.train.uses, fares, demand, ledger.seats_left(selling))

    return policy


def paxcast(ledgers, today, selling):
    dates = ledgers[0].train.dates
    evening = dates[0].item() + timedelta(today)
    rows = booking_limits(Simulated(ledgers, evening).curves(), day_number(evening)).products
    limits = np.full((len(dates), rows["series_id"].max() + 1), np.nan)
    limits[rows["departure"] % len(dates), rows["series_id"]] = rows["seats_available"]
    assert not np.isnan(limits[selling]).any(), "a product has no limit"
    return np.split(limits[selling], len(ledgers), axis=1)


def sell(trains, policy):
    """The revenue of the departures that were sold under `policy` from their second day on."""
    ledgers, days = [Ledger(train) for train in trains], len(trains[0].dates)
    for today in range(-LEAD, days):
        selling = np.arange(max(today, 0), min(today + LEAD + 1, days))
        limits, seen = [ledger.fixed_limits(selling) for ledger in ledgers], selling < today + LEAD
        if today >= HISTORY:
            for fixed, advised in zip(limits, policy(ledgers, today - 1, selling[seen]), strict=True):
                fixed[seen] = advised
        for ledger, available in zip(ledgers, limits, strict=True):
            ledger.sell(selling, selling - today, available)
    return sum((one.sold[HISTORY + LEAD :] @ one.train.products["fare"].to_numpy()).sum() for one in ledgers)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trains", type=int, default=3, help="in each market")
    parser.add_argument("--days", type=int, default=84, help="of scored departures")
    arguments = parser.parse_args()
    networks(arguments.seed)
    policies = {name: standard(method) for name, method in PEERS.items()} | {"Paxcast": paxcast}
    print("| Revenue over first come's, simulated |", " | ".join(policies), "|\n|" + "---|" * (len(policies) + 1))
    for name, shape in MARKETS.items():
        made = simulate_trains(arguments.trains, HISTORY + arguments.days, lead=LEAD, seed=arguments.seed, **shape)
        trains = [ledger.train for ledger in made.ledgers]
        base = sell(trains, first_come)
        print(
            f"| {name} |", " | ".join(f"{sell(trains, one) / base:.3f}" for one in policies.values()), "|", flush=True
        )


if __name__ == "__main__":
    main()
