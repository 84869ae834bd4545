"""Departures and feeds that need a look today."""
