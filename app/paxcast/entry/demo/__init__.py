"""Simulated data, as files or as a running service."""
