"""Stored data over HTTP: listing series, deleting, and undoing."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from paxcast.data import deletion, undo
from paxcast.data.sales import series
from paxcast.data.sales.schemas import Dates, Departures, SeriesFilter, StoredSeries
from paxcast.data.schemas import ChangeRecord, Deleted
from paxcast.platform.http.routing import Db, api_router
from paxcast.platform.schemas import Page, Results, RowId, Strict

router = api_router("stored data")


class SeriesQuery(SeriesFilter, Page):
    pass


class _DryRun(Strict):
    dry_run: bool = Field(False, description="Say what would happen, and change nothing.")


class DeleteQuery(Departures, _DryRun):
    pass


class DeleteFeaturesQuery(Dates, _DryRun):
    pass


class UndoQuery(_DryRun):
    change: RowId | None = Field(None, description="Answer 409 unless this is the id of the latest change.")


@router.get("/v1/series")
def list_series(query: Annotated[SeriesQuery, Query()], db: Db) -> Results[StoredSeries]:
    """The series that have sales, by name."""
    with db.read() as conn:
        return Results(results=series.list_series(conn, query, query))


@router.delete("/v1/sales")
def delete_sales(query: Annotated[DeleteQuery, Query()], db: Db) -> Deleted:
    """Forget the curves of a series or a range of departures. At least one filter is required."""
    return deletion.in_turn(db, "sales", query, query.dry_run)


@router.delete("/v1/trips")
def delete_trips(query: Annotated[DeleteQuery, Query()], db: Db) -> Deleted:
    """Forget the trips on a series or in a range of departures. At least one filter is required."""
    return deletion.in_turn(db, "trips", query, query.dry_run)


@router.delete("/v1/timetable")
def delete_timetable(query: Annotated[DeleteQuery, Query()], db: Db) -> Deleted:
    """Forget the timetable of a service, a cabin or a range of departures. At least one filter is required."""
    return deletion.in_turn(db, "timetable", query, query.dry_run)


@router.delete("/v1/features")
def delete_features(query: Annotated[DeleteFeaturesQuery, Query()], db: Db) -> Deleted:
    """Forget the imported feature rows of a range of dates. At least one end is required."""
    return deletion.in_turn(db, "features", query.as_departures(), query.dry_run)


@router.get("/v1/changes")
def list_changes(page: Annotated[Page, Query()], db: Db) -> Results[ChangeRecord]:
    """The imports and deletions that can be undone, the latest first."""
    with db.read() as conn:
        return Results(results=undo.waiting(conn, page))


@router.post("/v1/undo")
def undo_change(query: Annotated[UndoQuery, Query()], db: Db) -> ChangeRecord:
    """Take back the latest import or deletion, whole. Call it again for the one before."""
    if query.dry_run:
        with db.read() as conn:
            return undo.next_change(conn, query.change)
    return undo.in_turn(db, query.change)
