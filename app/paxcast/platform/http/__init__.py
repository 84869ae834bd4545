"""The HTTP server, and what every route shares."""
