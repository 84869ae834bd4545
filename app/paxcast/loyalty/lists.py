"""Who is on a list, and in what order. The same conditions select from the kept rows and from scores in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl
import sqlalchemy as sa

from paxcast.data.sales.schemas import Departures
from paxcast.data.trips import histories
from paxcast.loyalty import opt_outs, scores, tables
from paxcast.loyalty.schemas import Selection
from paxcast.loyalty.scorer import Scorer
from paxcast.platform.store import bulk, revisions
from paxcast.platform.store.memory import remember
from paxcast_models.passenger.columns import RFM
from paxcast_models.passenger.model import NOBODY

_ORDER = {"chance": "chance", "money": "at_stake"}
_SHOWN = ("chance", "reasons", *RFM, "previous_segment", "expected_spend", "at_stake")
_NO_LAPSE_MODEL = (
    "Nobody is flagged to keep, because the model is not shown to be better than chance at finding who lapses."
)


@dataclass(frozen=True)
class Ranking:
    conn: sa.Connection
    scorer: Scorer
    query: Selection

    def summary(self) -> dict[str, object]:
        """The fields of `schemas.ProspectList` but its results."""
        if self.scorer.run_id is None:
            total, least = self._in_memory.height, self._in_memory["chance"].min()
        else:
            listed = (self._ranked.limit(self.query.top) if self.query.top else self._ranked.order_by(None)).subquery()
            total, least = self.conn.execute(sa.select(sa.func.count(), sa.func.min(listed.c.chance))).one()
        threshold = least if total == self.query.top and isinstance(least, float) else self._threshold
        return self.scorer.heading(threshold) | {"total": total, "notes": self.notes()}

    def notes(self) -> list[str]:
        is_guess = self.query.list == "keep" and self.scorer.model.lapse_threshold == NOBODY
        notes = [*self.scorer.all_notes(), *([_NO_LAPSE_MODEL] if is_guess else [])]
        if self._aboard is not None and self._aboard.is_empty():
            notes.append(f"Nobody is booked on {self.query.service} on {self.query.departure_date}.")
        return notes

    def ids(self, offset: int = 0, limit: int | None = None) -> pl.Series:
        """A stretch of the list, by default all of it."""
        if self.scorer.run_id is None:
            return self._in_memory["passenger_id"].slice(offset, limit)
        if self.query.top:
            limit = max(min(limit or self.query.top, self.query.top - offset), 0)
        return bulk.read(self.conn, self._ranked.offset(offset).limit(limit))["passenger_id"]

    def describe(self, passenger_ids: pl.Series, skipped: int = 0) -> pl.DataFrame:
        """The fields of `schemas.Prospect` but `group`, for the stretch that follows the first `skipped`."""
        if self.scorer.run_id is None:
            rows = self._in_memory.slice(skipped, len(passenger_ids)).select("passenger_id", *_SHOWN)
        else:
            rows = scores.of(self.conn, self.scorer, passenger_ids, _SHOWN)
        rows = rows.rename({"chance": "probability"}).with_columns(pl.col(*RFM[:2]).round().cast(pl.Int64))
        return rows.with_row_index("rank", skipped + 1)

    @property
    def _threshold(self) -> float:
        return self.scorer.least_probability(self.query, lapsing=self.query.list == "keep")

    def _conditions(self, column: Callable[[str], Any]) -> list[Any]:
        """`column` gives polars' or SQLAlchemy's, which are compared alike."""
        query = self.query
        # A threshold of 0 is left out, lest it draw the planner away from the index by money.
        least = {"chance": self._threshold or None, "trips": query.min_trips, "spend": query.min_spend}
        conditions = [column("high") == (query.list == "keep")]
        conditions += [column(name) >= bound for name, bound in least.items() if bound is not None]
        if query.list:
            conditions.append(column("list") == query.list)
        if query.max_days_since_last_trip is not None:
            conditions.append(column("days_since_last_trip") <= query.max_days_since_last_trip)
        return conditions

    @cached_property
    def _ranked(self) -> sa.Select[*tuple[Any, ...]]:
        stored, out = tables.scores.c, tables.opt_outs.c.passenger_id
        conditions = [*self._conditions(stored.__getitem__), ~sa.exists().where(out == stored.passenger_id)]
        if self.query.reason:
            conditions.append(stored.reasons.icontains(self.query.reason, autoescape=True))
            if self.query.threshold is None and not self.query.top:  # only the flagged, whose reasons are indexed
                conditions.append(stored.flagged == sa.true())
        if self._aboard is not None:
            conditions.append(bulk.among(self.conn, self._aboard.to_frame(), stored.passenger_id))
        chosen = sa.select(stored.passenger_id, stored.chance).where(stored.run_id == self.scorer.run_id, *conditions)
        return chosen.order_by(stored[_ORDER[self.query.rank_by]].desc(), stored.passenger_id)

    @cached_property
    def _in_memory(self) -> pl.DataFrame:
        everyone, passenger = scores.in_memory(self.conn, self.scorer), pl.col("passenger_id")
        conditions = [*self._conditions(pl.col), ~passenger.is_in(opt_outs.everyone(self.conn).implode())]
        if self.query.reason:
            conditions.append(
                pl.col("reasons").str.to_lowercase().str.contains(self.query.reason.lower(), literal=True)
            )
        if self._aboard is not None:
            conditions.append(passenger.is_in(self._aboard.implode()))
        ranked = everyone.filter(conditions).sort(_ORDER[self.query.rank_by], descending=True, maintain_order=True)
        return ranked[: self.query.top]

    @cached_property
    def _aboard(self) -> pl.Series | None:
        """Those who are booked on the query's service and date, if it names them."""
        day = self.query.departure_date
        if day is None:
            return None
        wanted = Departures(service=self.query.service, departure_from=day, departure_to=day)

        def find() -> pl.Series:
            return pl.concat(part["passenger_id"] for part in histories.matching(self.conn, wanted)).unique()

        return remember(self.conn, ("aboard", wanted.service, day), revisions.stamp(self.conn, "trips"), find)
