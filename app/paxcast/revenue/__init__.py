"""Revenue management: forecasts, alerts and booking limits."""
