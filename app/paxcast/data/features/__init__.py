"""Feature rows that users work out themselves: what was known of a passenger on a day."""
