"""Unconstrained demand: what would be sold if nothing were ever closed or full."""

from paxcast_models.demand.history import remaining_demand
from paxcast_models.demand.model import Demand

__all__ = ["Demand", "remaining_demand"]
