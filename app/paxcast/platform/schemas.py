"""Building blocks of requests and answers."""

from datetime import date
from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

T = TypeVar("T")

PRINTABLE = r"^[^\x00-\x1f]*$"

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=PRINTABLE)]
Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(2200, 1, 1))]
RowId = Annotated[int, Field(ge=0, lt=2**31)]


class Strict(BaseModel):
    """A request in which a misspelt field is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Page(Strict):
    limit: int = Field(100, ge=1, le=1000)
    offset: RowId = 0


class Results(BaseModel, Generic[T]):
    results: list[T]
