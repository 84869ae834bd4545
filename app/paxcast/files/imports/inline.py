"""Trips that come with a request, to be scored and not stored."""

from collections.abc import Mapping, Sequence

import polars as pl

from paxcast.data.trips import packing
from paxcast.files.imports import reader
from paxcast.files.imports.formats import json_rows
from paxcast.files.imports.kinds.trips import Trips
from paxcast.files.imports.schemas import Kind, Options


def read_trips(rows: Sequence[Mapping[str, object]]) -> pl.DataFrame:
    """The trips that importing `rows` would store, and those that it would remove as `refunded`, in their order."""
    read = reader.read(Kind.TRIPS, lambda _: json_rows.from_objects([(rows, 1.0)], "JSON"), Options(), Trips)
    schema = pl.Schema({**packing.SCHEMA, "refunded": pl.Boolean(), "row": pl.Int64()})
    trips = pl.concat([schema.to_frame(), *(part.cast(schema) for part in read.importer.parts())])
    return trips.drop_nulls("passenger_id").sort("row").drop("row")
