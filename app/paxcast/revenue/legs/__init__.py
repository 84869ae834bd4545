"""The load on each leg of a train or flight: what shares its seats, and what a seat is worth."""
