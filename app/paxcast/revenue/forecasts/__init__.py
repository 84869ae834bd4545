"""Forecasts of final sales, their training, and backtests."""
