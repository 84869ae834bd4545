"""Adding a booking log up into curves."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from paxcast.data import dating

_DEPARTS, _BOOKED, _CANCELLED = pl.col("departure_date"), pl.col("booking_date"), pl.col("cancelled_date")
_LEAD = (_DEPARTS - _BOOKED).dt.total_days()
_KEY = ["series_id", "departure_date"]
_CELLS_PER_STEP = 1_000_000

# A lead is exceptional if it is over a month, and over twice what 99 bookings in 100 keep within.
_USUAL_SHARE, _USUAL_MULTIPLE, _ALWAYS_USUAL = 0.99, 2, 31


class Tally:
    """What a whole log shows about where its curves begin and end, gathered a block at a time."""

    def __init__(self) -> None:
        self._days = pl.DataFrame(schema={"value": pl.Date, "count": pl.Int64})
        self._leads = pl.DataFrame(schema={"value": pl.Int64, "count": pl.Int64})

    def add(self, block: pl.DataFrame) -> None:
        self._days = _counted(self._days, pl.concat([block["booking_date"], block["cancelled_date"]]))
        self._leads = _counted(self._leads, block.select(_LEAD).to_series())

    def extract_date(self) -> date | None:
        """The last day of the body of its bookings and cancellations."""
        return dating.latest(self._days)

    def common_lead(self) -> int:
        """The longest lead that is not exceptional. Every curve starts there, or at its first booking if earlier."""
        lead, count = pl.col("value"), pl.col("count")
        usual = lead.filter(count.cum_sum() >= (_USUAL_SHARE * count.sum()).floor()).min()
        longest = lead.filter(lead <= (_USUAL_MULTIPLE * usual).clip(_ALWAYS_USUAL)).max()
        return int(self._leads.sort(lead).select(longest).item() or 0)


def observations(log: pl.DataFrame, common_lead: int, extract: date) -> Iterator[pl.DataFrame]:
    """Each departure's net figures at the end of each day up to `extract`, in frames for `service.Writer`.

    `log` holds whole departures: `series_id`, the three dates, `seats`, and perhaps `capacity` and a seat's `fare`.
    """
    log = log.sort(_KEY).with_columns(curve=pl.struct(_KEY).rle_id(), lead=_LEAD)
    curves_per_step = _CELLS_PER_STEP // (int(log["lead"].to_numpy().max(initial=common_lead)) + 1)
    for step in log.with_columns(step=pl.col("curve") // curves_per_step).partition_by("step"):
        yield _observed(step.with_columns(pl.col("curve") - pl.col("curve").first()), common_lead, extract)


def _observed(log: pl.DataFrame, common_lead: int, extract: date) -> pl.DataFrame:
    departures = log.group_by("curve", maintain_order=True).agg(pl.col(_KEY).first(), start=pl.col("lead").max())
    starts = departures["start"].clip(common_lead).to_numpy()
    leads = np.arange(starts.max() + 1)
    days_left = departures.select((_DEPARTS - extract).dt.total_days()).to_numpy()
    curve, lead = np.nonzero((leads >= days_left) & (leads <= starts[:, None]))

    first_cell, size = pl.col("curve").cast(pl.Int64) * len(leads), departures.height * len(leads)
    log = log.with_columns(
        booked=first_cell + pl.col("lead"),
        returned=pl.when(_CANCELLED <= _DEPARTS).then(first_cell + (_DEPARTS - _CANCELLED).dt.total_days()),
    )

    def by_day(cell: str, amount: pl.Expr) -> NDArray[np.float64]:
        cells, amounts = log.select(cell, amount.cast(pl.Float64)).drop_nulls()
        return np.bincount(cells.to_numpy(), amounts.to_numpy(), size).reshape(-1, len(leads)).astype(float, copy=False)

    def net(amount: pl.Expr) -> NDArray[np.float64]:
        changes = by_day("booked", amount) - by_day("returned", amount)
        return np.asarray(changes[:, ::-1].cumsum(axis=1)[:, ::-1][curve, lead])

    seats, fare = pl.col("seats"), pl.col("fare")
    rows = departures.select(_KEY)[curve].with_columns(days_before=lead, cumulative_sales=net(seats).astype(np.int64))
    if "fare" in log and log["fare"].count():
        # A booking without a fare takes that of the one before it, or failing that of the one after.
        log = log.sort("curve", _BOOKED, fare).with_columns(fare.forward_fill().backward_fill().over("curve"))
        is_priced = log.group_by("curve", maintain_order=True).agg(fare.count() > 0)["fare"].gather(curve)
        taken = seats.clip(0)  # negative seats are refunds, whose price is not that of the day
        paid, sold = (pl.Series(by_day("booked", amount)[curve, lead]) for amount in (taken * fare, taken))
        rows = rows.with_columns(
            fare=pl.when(is_priced & (sold > 0)).then(paid / sold),
            cumulative_revenue=pl.when(is_priced).then(pl.Series(net(seats * fare)).clip(0)),
        )
    if "capacity" in log and log["capacity"].count():
        stated = log.group_by(cell="booked").agg(pl.col("capacity").max())
        rows = rows.with_columns(cell=curve * len(leads) + lead).join(stated, "cell", "left", maintain_order="left")
        rows = rows.with_columns(pl.col("capacity").backward_fill().over(_KEY)).drop("cell")  # rows run back in time
    return rows


def _counted(counts: pl.DataFrame, values: pl.Series) -> pl.DataFrame:
    more = values.drop_nulls().alias("value").value_counts().cast(counts.schema)
    return pl.concat([counts, more]).group_by("value").sum()
