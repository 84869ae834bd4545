"""The forecasts as they stood each day, and how they turned out."""
