"""Saved model versions, and which of them serve."""
