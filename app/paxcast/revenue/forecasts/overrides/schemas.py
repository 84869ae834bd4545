"""Overrides, as users see them."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from paxcast.data.sales.schemas import Departures, SeriesFilter
from paxcast.platform.schemas import PRINTABLE, Day, Name, Page, RowId, Strict

Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500, pattern=PRINTABLE)]


class NewOverride(SeriesFilter, Strict):
    """For one open departure. Its series is given by id, or by enough names to tell it from the others."""

    series_id: RowId | None = None
    departure_date: Day
    override: float = Field(ge=0, le=10_000_000, description="The final sales that you expect.", examples=[540])
    reason: Reason = Field(examples=["Cup final: the rival service is cancelled"])
    expires_on: Day | None = Field(
        None, description="It lapses once the sales of this day are in. By default it lasts until departure."
    )
    replaces: RowId | None = Field(
        None, description="The id of the override that you saw in force, or 0 for none. If it is another, 409."
    )


class Override(BaseModel):
    id: int
    series_id: int
    service: str
    origin: str
    destination: str
    cabin: str
    fare_class: str
    departure_date: date
    override: float
    reason: str
    expires_on: date
    state: Literal["in_force", "expired", "withdrawn", "replaced", "departed"] = Field(
        description="`departed` if it was still in force when the departure left."
    )
    as_of: date = Field(description="The latest day with sales when it was made.")
    forecast: float | None = Field(description="The model's figure when it was made.")
    actual: int | None = Field(description="The final sales, once they are known and sound.")
    override_error: float | None = Field(description="`override` less `actual`.")
    forecast_error: float | None = Field(description="`forecast` less `actual`.")
    author: str
    created_at: datetime
    withdrawn_by: str | None = Field(description="Who withdrew or replaced it.")


class OverrideQuery(Departures, Page):
    series_id: RowId | None = None
    author: Name | None = None
    as_of: Day | None = Field(None, description="List them as they stood while this was the latest day with sales.")


class Scorecard(BaseModel):
    """Analysts against the model, over the overrides that were in force at departure and have a final."""

    scored: int
    override_closer: int
    ties: int = Field(description="Both were as far off, in whole tickets.")
    override_wape: float | None
    forecast_wape: float | None


class AuthorScorecard(Scorecard):
    author: str


class OverrideList(BaseModel):
    total: int
    scorecard: Scorecard = Field(description="Over all pages.")
    by_author: list[AuthorScorecard]
    results: list[Override] = Field(description="Newest first.")
