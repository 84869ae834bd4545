"""Building blocks of requests and answers."""

import re
from datetime import date
from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

T = TypeVar("T")

PRINTABLE = r"^[^\x00-\x1f]*$"


def _written_as_date(value: object) -> object:
    """Pydantic would take a number, such as 0, for seconds since 1970."""
    if not isinstance(value, date) and not re.match(r"\d{4}-\d\d-\d\d", str(value)):
        raise ValueError("Input should be a date like 2025-06-30")
    return value


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=PRINTABLE)]
Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(2200, 1, 1)), BeforeValidator(_written_as_date)]
RowId = Annotated[int, Field(ge=0, lt=2**31)]


class Strict(BaseModel):
    """A request in which a misspelt field is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Page(Strict):
    limit: int = Field(100, ge=1, le=1000)
    offset: RowId = 0


class Results(BaseModel, Generic[T]):
    results: list[T]
