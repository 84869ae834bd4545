"""Whether a fare is what was paid for one seat on one trip, and what its discount means."""

import polars as pl

from paxcast.data.validation import HIGHEST_DISCOUNT, TRIPS
from paxcast.files.imports.fields import DISCOUNTS
from paxcast.files.imports.mapping import headers, hints
from paxcast.files.imports.mapping.layout import Layout
from paxcast.files.imports.mapping.sample import MOST, Sample, share
from paxcast.files.imports.schemas import Kind
from paxcast.files.imports.wording import quoted
from paxcast_models.errors import Remedy

# Patterns for the words of a column's name.
_PAID = r"^(?!.*(?:tax|fee|total)).*(?:paid|charged|bezahlt|pay[eé]\b|实付|实收)"
_PRICE = r"fare|price|amount|amt|revenue|net|paid|charge|cost|value|final|preis|betrag|prix|montant|价|金额|票款"
_NOT_A_FARE = r"tax|\bvat\b|fee|base|commission|surcharge|refund|discount|points|miles|税"
_PER_SEAT = r"\b(?:unit|seat|per|each|avg|average)\b|单价"
_PER_COUPON = r"coupon|cpn|segment|prorat|leg"


def review(layout: Layout, sample: Sample) -> None:
    if layout.kind == Kind.BOOKINGS and layout.is_guess("fare"):
        _fare_is_one_seats(layout, sample)
    if layout.kind != Kind.TRIPS:
        return
    # An export has every field under its own name, and needs no second look.
    is_export = all(map(layout.has_own_name, ["trip_id", "currency", "birth_year"])) and layout.fields <= set(
        TRIPS.schema
    )
    if layout.is_guess("fare") and not is_export:
        _fare_is_not_list_price(layout, sample)
        _fare_is_each_coupons_own(layout, sample)
    if "ticket_total" in layout.positions and layout.fields.isdisjoint(["fare", "ticket_number", "coupon_number"]):
        _totals_are_each_rows_own(layout, sample)
    for field in set(DISCOUNTS).intersection(layout.positions) if not is_export else ():
        _read_discounts(layout, sample, field)


def _fare_is_one_seats(layout: Layout, sample: Sample) -> None:
    """The price of a whole party grows in step with its size. That of a seat does not."""
    at = layout.positions["fare"]
    counts = [layout.positions["seats"]] if "seats" in layout.positions else layout.split_fields.get("seats")
    if not counts or headers.says(layout.header[at], _PER_SEAT):
        return
    rows = pl.select(
        seats=pl.sum_horizontal(sample.values(count, "seats").alias(str(count)) for count in counts),
        fare=sample.values(at, "fare"),
    )
    logs = rows.filter(pl.col("seats") > 0, pl.col("fare") > 0).select(pl.all().log())
    if logs["seats"].n_unique() > 1 and logs.select(pl.cov("seats", "fare") / pl.var("seats")).item() > 0.5:
        layout.ask(
            at,
            "grows with the number of seats, so it may be the price of them all",
            layout.remedy("If it is, say so", at, "party_fare"),
            layout.remedy("If it is the price of one seat, say so", at, "fare"),
        )


def _references(layout: Layout, sample: Sample) -> list[int]:
    """The unused columns that may say which rows make a ticket."""
    return [
        at
        for at in (*layout.leftovers, *layout.left_out)
        if headers.says(layout.header[at], hints.BOOKING) and _is_reference(layout, sample, at)
    ]


def _is_reference(layout: Layout, sample: Sample, at: int) -> bool:
    is_named_so = not headers.says(layout.header[at], f"{_PRICE}|type|class|date|status")
    return is_named_so and sample.matches(at, r"^(?:\S{3,}|\S?\d+)$")


def _totals_are_each_rows_own(layout: Layout, sample: Sample) -> None:
    """With no ticket numbers, nothing says which rows share a total."""
    at, references = layout.positions["ticket_total"], _references(layout, sample)
    owners = references[:1] or [
        layout.positions[field] for field in ("passenger_id", "booking_date") if field in layout.positions
    ]
    is_repeated = sample.group(at, *owners).filter(sample.values(at, "fare") > 0).is_duplicated()
    if share(is_repeated) > (0 if references else 1 - MOST):
        advice = "If it is, say which rows make a ticket"
        layout.ask(
            at,
            "is repeated on several rows, so it may be one total for them all",
            *[layout.remedy(advice, other, "ticket_number") for other in references]
            or [Remedy("If it is, add a column of ticket or coupon numbers")],
            layout.remedy("If it is each row's own, say so", at, "fare"),
        )


def _other_prices(layout: Layout, sample: Sample) -> dict[int, pl.Series]:
    named = (at for at in (*layout.leftovers, *layout.left_out) if headers.says(layout.header[at], _PRICE))
    return {at: sample.values(at, "fare") for at in named if sample.fit(at, "fare") >= MOST}


def _fare_is_not_list_price(layout: Layout, sample: Sample) -> None:
    """A second price that is somewhat lower may be the one after the discount."""
    at = layout.positions["fare"]
    if headers.says(layout.header[at], f"{_PAID}|{_PER_COUPON}"):
        return
    for other, prices in _other_prices(layout, sample).items():
        name, ratios = layout.header[other], (prices / sample.values(at, "fare")).fill_nan(None)
        if other in layout.left_out or headers.says(name, _NOT_A_FARE) or not (ratios < 0.995).any():
            continue
        is_paid = headers.says(name, _PAID) and share(ratios <= 1) >= MOST
        if is_paid and not layout.has_own_name("fare"):
            layout.assign("fare", other)
            return
        if is_paid or share(ratios.is_between(0.3, 1)) >= MOST:
            layout.ask(
                at,
                f"may be the list price, since column {quoted(name)} is lower",
                layout.remedy("If the lower one was paid, say so", other, "fare"),
                layout.remedy("If the higher one was paid, say so", at, "fare"),
            )


def _fare_is_each_coupons_own(layout: Layout, sample: Sample) -> None:
    """Many extracts repeat a ticket's fare on each of its coupons."""
    at, positions = layout.positions["fare"], layout.positions
    if "ticket_total" in positions or "passenger_id" not in positions or headers.says(layout.header[at], _PER_COUPON):
        return
    references = [positions["ticket_number"]] if "ticket_number" in positions else _references(layout, sample)
    tickets = {
        other: pl.select(
            pl.when(sample.text(other).is_not_null()).then(sample.group(positions["passenger_id"], other))
        ).to_series()
        for other in references
        if _is_reference(layout, sample, other)
    }
    if "coupon_number" in positions and "ticket_number" not in positions:  # each first coupon starts a ticket
        tickets = {
            positions["coupon_number"]: (sample.values(positions["coupon_number"], "coupon_number") == "1").cum_sum()
        }
    legs = sample.group(
        *(positions[field] for field in ("departure_date", "origin", "route", "service") if field in positions)
    )
    for reference, ticket in tickets.items():
        rows = pl.DataFrame({"ticket": ticket, "leg": legs, "fare": sample.values(at, "fare")}).drop_nulls()
        fares = (
            rows.filter(pl.col("fare") > 0)
            .group_by("ticket")
            .agg(pl.n_unique("leg"), pl.first("fare"), fares=pl.n_unique("fare"))
        )
        fares = fares.filter(pl.col("leg") > 1)
        is_flat_price = layout.has_own_name("fare") and fares["fare"].n_unique() < 2
        if share(fares["fares"] == 1) >= 0.95 and not is_flat_price:
            is_ticket = reference not in layout.used and not headers.says(layout.header[reference], "coupon")
            layout.ask(
                at,
                "is the same on every coupon of a ticket, so it may be the whole ticket's fare",
                layout.remedy("If it is, say so, and the coupons will share it", at, "ticket_total"),
                *[layout.remedy("With that, say which rows make a ticket", reference, "ticket_number")] * is_ticket,
                layout.remedy("If it is each coupon's own, say so", at, "fare"),
            )


def _read_discounts(layout: Layout, sample: Sample, field: str) -> None:
    """Decide one unit for the whole column, and whether it is the part paid or the part taken off."""
    at = layout.positions[field]
    if sample.distinct(at).is_empty():
        return
    is_marked = sample.text(at).str.contains(r"[^\d.,]$")  # as 85% and 8.5折 are
    bare = sample.values(at, "discount").filter(~is_marked)
    in_percent = bool((bare > (HIGHEST_DISCOUNT if field == "discount" else 1)).any())
    parser = "percentage" if in_percent else "discount"
    layout.parsers |= dict.fromkeys(DISCOUNTS, parser)
    if field in layout.mapped or field == "discount_off":
        layout.parsers["discount"] = "discount"
        return
    is_off = _is_taken_off(layout, sample, field, sample.values(at, parser), in_percent)
    if is_off is None:
        layout.ask(
            at,
            "may be the part of the full fare that was paid, or the part that was taken off",
            layout.remedy("If it was paid, say so", at, "discount_percent" if in_percent else "discount"),
            layout.remedy("If it was taken off, say so", at, "discount_off"),
            layout.remedy("If it is neither, leave it out", at),
        )
    elif is_off:
        layout.assign("discount_off", at)


def _is_taken_off(layout: Layout, sample: Sample, field: str, shares: pl.Series, in_percent: bool) -> bool | None:
    """None if the file cannot tell."""
    if set(layout.header) == set(TRIPS.schema):  # Paxcast's own export
        return False
    at, fare_at = layout.positions[field], layout.positions.get("fare", layout.positions.get("ticket_total"))
    fares = pl.repeat(1.0, sample.height, eager=True) if fare_at is None else sample.values(fare_at, "fare")
    for full_fares in _other_prices(layout, sample).values():
        is_paid, is_off = (share((fares / full_fares - part).abs() < 0.006) >= MOST for part in (shares, 1 - shares))
        if is_paid != is_off:
            return is_off
    if in_percent and field == "discount":  # a bare 85, 8.5 or 20 may be a percentage, tenths or money
        return None
    shares = shares.filter(fares > 0).drop_nulls()  # these trips were not free
    if (
        shares.is_empty()
        or (shares >= 1).sum() > (shares == 0).sum()
        or headers.says(layout.header[at], "折|ratio|factor")
    ):
        return False
    if not layout.has_own_name(field) or share(shares == 0) > 1 - MOST:
        return None
    # Under the field's own name it is the part paid, unless nearly nothing would have been.
    is_small = (shares <= (0.5 if len(shares) > 2 else 0.25)).all()
    return None if is_small else False
