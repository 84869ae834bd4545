"""Booking limits: which fares to close, and how many seats to keep for long journeys and late buyers."""

from paxcast_models.control.dynamic import bid_prices

__all__ = ["bid_prices"]
