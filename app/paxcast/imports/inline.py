"""Trips that come with a request, to be scored and not stored."""

from collections.abc import Mapping, Sequence

import polars as pl

from paxcast.imports import reader
from paxcast.imports.formats import json_rows
from paxcast.imports.schemas import Kind, Options
from paxcast.imports.shapes.trips import Trips
from paxcast.trips import packing


def read_trips(rows: Sequence[Mapping[str, object]]) -> pl.DataFrame:
    """What importing `rows` would store, in the form of `paxcast.trips.histories`."""
    read = reader.read(Kind.TRIPS, lambda _: json_rows.from_objects([(rows, 1.0)], "JSON"), Options(), Trips)
    parts = [part.remove("refunded").select(*packing.SCHEMA) for part in read.shape.parts()]
    return pl.concat([packing.SCHEMA.to_frame(), *parts]).sort("passenger_id", *packing.FIELDS, "trip_id")
