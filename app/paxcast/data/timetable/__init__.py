"""The timetable: which services run on which days, with their stops and seats."""
