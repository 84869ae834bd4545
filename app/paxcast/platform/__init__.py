"""What every feature stands on: the store, jobs, model versions, keys and HTTP."""
