"""Finding series by words, for people who do not know a series' names exactly."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field
from sqlalchemy import Connection, select, true

from paxcast.data.sales.series import fold
from paxcast.data.sales.tables import series
from paxcast.platform.schemas import Name

Words = Annotated[Name | None, Field(description="Words that must all be in a series' names.", examples=["G1 second"])]


def series_ids(conn: Connection, words: str) -> Sequence[int]:
    has_each = (series.c.key.contains(word, autoescape=True) for word in fold(words).split())
    return conn.scalars(select(series.c.id).where(true(), *has_each)).all()
