"""The open departures as a table to search and sort, and as a calendar."""
