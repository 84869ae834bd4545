"""What callers are told about imports and deletions."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, Field

Data = Literal["sales", "trips", "timetable", "features"]
Action = Literal["import", "deletion"]

_UNITS: dict[Data, str] = {
    "sales": "departures",
    "trips": "trips",
    "timetable": "timetable rows",
    "features": "feature rows",
}


class ChangeRecord(BaseModel):
    """An import or a deletion."""

    id: int
    data: Data = Field(description="A booking log is an import of sales.")
    action: Action
    subject: str = Field(description="An import's file, or a deletion's filter.", examples=["sales-2025-03-01.csv"])
    made_at: datetime
    made_by: str

    def __str__(self) -> str:
        subject = f" ({self.subject})" if self.subject else ""
        return f"the {self.action} of {self.data}{subject} by {self.made_by} at {self.made_at:%Y-%m-%d %H:%M} UTC"


class Deleted(BaseModel):
    deleted: int = Field(description="The number of departures, trips, timetable rows or feature rows.")
    first_date: date | None = Field(description="The earliest departure or feature date among them.")
    last_date: date | None
    dry_run: bool = Field(False, description="If true, they are still stored.")

    def describe(self, data: Data) -> str:
        dates = f" dated {self.first_date} to {self.last_date}" if self.deleted else ""
        return f"{self.deleted:,} {_UNITS[data]}{dates}"
