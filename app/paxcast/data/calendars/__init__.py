"""The country whose holidays apply, and the user's own events."""
