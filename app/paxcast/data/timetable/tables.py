"""The timetable, with every change to it."""

from sqlalchemy import Column, Date, Double, Integer, Table, Text

from paxcast.platform.store.schema import metadata

# A row is the whole state of a departure's cabin, from one day until its next row's.
timetable = Table(
    "timetable",
    metadata,
    Column("service_key", Text, primary_key=True),  # without case or padding
    Column("departure_date", Date, primary_key=True),
    Column("cabin_key", Text, primary_key=True),  # empty for the whole service
    Column("known_from", Date, primary_key=True),
    Column("service", Text, nullable=False),
    Column("cabin", Text, nullable=False),
    Column("stops", Text),  # A>B>C
    Column("capacity", Integer),
    Column("status", Text, nullable=False),
    Column("continues", Text),
    Column("frat5", Double),
)
