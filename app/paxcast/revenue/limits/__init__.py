"""Booking limits and bid prices: which fares to close, and how many seats to keep."""
