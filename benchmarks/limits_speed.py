"""A night's limits for every open departure, from sales in memory, against DAVN solved departure by departure.

Both sides forecast demand and set limits for the same simulated trains, on one core. `limits_revenue.py` gives what
each earns. Times grow in proportion to the services.
"""

import argparse
from itertools import cycle, islice

import numpy as np
from harness import medians, report
from limits_peers import davn, forecast
from limits_revenue import HISTORY, LEAD, MARKETS
from threadpoolctl import threadpool_limits

from paxcast.revenue.forecasts.loading import SHARD_SERIES
from paxcast_models.booking.seasons import day_number
from paxcast_models.control.limits import booking_limits
from paxcast_models.simulation import simulate_trains, world

KINDS_OF_SHARD = 4  # that are simulated, and then taken in turn


def compare(name, shape, services, repeats):
    products = simulate_trains(1, 1, lead=1, **shape).ledgers[0].train.products.height
    size = max(SHARD_SERIES // products, 1)
    made = [simulate_trains(size, HISTORY, lead=LEAD, seed=seed, **shape) for seed in range(KINDS_OF_SHARD)]
    shards = list(islice(cycle(made), max(services // size, 1)))

    def ours():
        for shard in shards:
            booking_limits(shard.curves(), day_number(world.END))

    def peer():
        for ledger in (ledger for shard in shards for ledger in shard.ledgers):
            fares, rates = forecast(ledger, HISTORY - 1)
            for lead, day in enumerate(np.arange(HISTORY, HISTORY + LEAD)[:, None], 1):
                davn(ledger.train.uses, fares, rates[day, :lead].sum(axis=1), ledger.seats_left(day))

    work = f"Limits for {len(shards) * size:,} {name} services, {LEAD} open departures each"
    report(work, *medians(ours, peer, repeats=repeats), "DAVN")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--services", type=int, default=60, help="of each kind")
    parser.add_argument("--large", action="store_true", help="1,000 services, timed once")
    arguments = parser.parse_args()
    services, repeats = (1000, 1) if arguments.large else (arguments.services, 3)
    with threadpool_limits(1):
        for name, shape in MARKETS.items():
            compare(name, shape, services, repeats)
        compare("20-stop", {"stops": 20, "seats": 1000, "load": 1.35}, 1, repeats)


if __name__ == "__main__":
    main()
