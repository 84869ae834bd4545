"""Passengers' trips: the history from which their features and value are worked out."""
