"""Stored data over HTTP: listing and deleting it."""

from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field

from paxcast.data.sales import series
from paxcast.data.sales import service as sales
from paxcast.data.sales.schemas import Departures, SeriesFilter, StoredSeries
from paxcast.data.trips import service as trips
from paxcast.platform.http.routing import Db, api_router
from paxcast.platform.schemas import Page, Results

router = api_router("stored data")


class SeriesQuery(SeriesFilter, Page):
    pass


class Deleted(BaseModel):
    deleted: int = Field(description="The number of departures, or of trips.")


@router.get("/v1/series")
def list_series(query: Annotated[SeriesQuery, Query()], db: Db) -> Results[StoredSeries]:
    """The series that have sales, by name."""
    with db.read() as conn:
        return Results(results=series.list_series(conn, query, query))


@router.delete("/v1/sales")
def delete_sales(wanted: Annotated[Departures, Query()], db: Db) -> Deleted:
    """Forget the curves of a series or a range of departures. At least one filter is required."""
    with db.write() as conn:
        return Deleted(deleted=sales.delete(conn, wanted))


@router.delete("/v1/trips")
def delete_trips(wanted: Annotated[Departures, Query()], db: Db) -> Deleted:
    """Forget the trips on a series or in a range of departures. At least one filter is required."""
    with db.write() as conn:
        return Deleted(deleted=trips.delete(conn, wanted))
