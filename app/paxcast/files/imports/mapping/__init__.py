"""Which column holds which field: names propose, values decide, and the user is asked where neither can."""
