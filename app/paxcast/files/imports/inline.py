"""Trips that come with a request, to be scored and not stored."""

from functools import partial

from paxcast.files.imports import frames
from paxcast.files.imports.schemas import Kind

read_trips = partial(frames.read, Kind.TRIPS)
