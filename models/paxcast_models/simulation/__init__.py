"""Simulated sales and trips, for the demo, tests and benchmarks. Every service and passenger id starts with `SIM`.

The simulators describe how people travel and book. None of the methods' assumptions is built in.
"""

from paxcast_models.simulation.sales import sales_batches, simulate_sales
from paxcast_models.simulation.trains import simulate_trains
from paxcast_models.simulation.trips import simulate_trips, trip_batches

__all__ = ["sales_batches", "simulate_sales", "simulate_trains", "simulate_trips", "trip_batches"]
