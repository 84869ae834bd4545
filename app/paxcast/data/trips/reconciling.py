"""What incoming rows do to the stored trips and refunds of the passengers concerned."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from paxcast.data.trips import matching

_FARE, _REFUNDED = pl.col("fare"), pl.col("refunded")
_TICKET = pl.coalesce("ticket_number", pl.col("trip_id").str.extract(r"^(.+)/[^/]+$"))  # an id is ticket/coupon
_ROUNDING = 0.05  # by which coupons may exceed their ticket's total
_DECIMALS = 9  # as many as come back from a workbook


@dataclass(frozen=True)
class Outcome:
    """A row that is corrected or refunded is both dropped and added."""

    dropped: pl.Series  # for each stored row, whether it goes
    added: pl.DataFrame
    counts: Counter[str]
    refunded_before: int  # incoming trips that stay out
    second_trips: int  # new trips without an id, on the day of a stored one that this file does not repeat


def reconcile(stored: pl.DataFrame, incoming: pl.DataFrame) -> Outcome:
    """Both are coded frames with `refunded`. `incoming` also has `unflown` and `ticket_total`."""
    pairs, columns = matching.pairs(stored, incoming), stored.columns
    shares = incoming.drop_nulls(["ticket_number", "ticket_total"])
    totals = shares.group_by(ticket="ticket_number").agg(pl.col("ticket_total").max())
    unpaired = stored.with_row_index("old").join(pairs, on="old", how="anti")
    coupons = unpaired.filter(_TICKET.is_in(totals["ticket"].implode())) if totals.height else unpaired.clear()
    old, new = stored[pairs["old"]], incoming[pairs["new"]]
    fresh = incoming.filter(~pl.row_index().is_in(pairs["new"].implode()) & ~pl.col("unflown")).select(columns)

    result = _within_totals(pl.concat([_revised(old, new), coupons.select(columns), fresh]), totals)
    positions = pl.concat([pairs["old"], coupons["old"]])
    before, after, fresh = stored[positions], result[: len(positions)], result[len(positions) :]
    differs = pl.DataFrame([after[name].ne_missing(before[name]) for name in columns]).max_horizontal()
    was_trip = ~before["refunded"]
    is_unflown = new["unflown"].extend_constant(False, coupons.height) & was_trip
    is_trip = ~after["refunded"] & ~is_unflown
    unnamed = fresh.filter(~_REFUNDED, pl.col("trip_id").is_null())
    return Outcome(
        dropped=stored.select(pl.row_index().is_in(positions.filter(differs | is_unflown).implode())).to_series(),
        added=pl.concat([fresh, after.filter(differs & ~is_unflown)]),
        counts=Counter(
            new=int((~fresh["refunded"]).sum()),
            changed=int((is_trip & differs).sum()),
            unchanged=int((is_trip & ~differs).head(pairs.height).sum()),
            removed=int((was_trip & ~is_trip).sum()),
        ),
        refunded_before=int((old["refunded"] & ~new["refunded"] & ~new["unflown"]).sum()),
        second_trips=unnamed.join(unpaired.remove(_REFUNDED), on=matching.DAY, how="semi").height,
    )


def _revised(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """A trip takes the values that its row gives. A refund keeps those that it has, by which it is known again."""
    time = pl.col("departure_time")
    new = new.with_columns(
        pl.when(time > 0).then(time).otherwise(old["departure_time"].fill_null(new["departure_time"]))
    )
    refunded = old["refunded"] | new["refunded"]
    values = [old[name].zip_with(refunded, new[name]).fill_null(old[name]).fill_null(new[name]) for name in old.columns]
    return pl.DataFrame(values).with_columns(refunded=refunded)


def _within_totals(trips: pl.DataFrame, totals: pl.DataFrame) -> pl.DataFrame:
    """Coupons from different files that add up to more than their ticket's total share it equally."""
    if totals.is_empty():
        return trips
    total = pl.col("ticket_total")
    is_excessive = _FARE.sum().over("ticket") > total + _ROUNDING
    fare = pl.when(is_excessive).then((total / pl.len().over("ticket")).round(_DECIMALS)).otherwise(_FARE)
    priced = trips.with_columns(ticket=_TICKET).join(totals, on="ticket", how="left", maintain_order="left")
    return priced.with_columns(fare=fare).select(trips.columns)
