"""Potential high-value passengers: training, scoring, prospect lists and erasure."""
