"""What users store: the timetable, sales, trips and calendars."""
