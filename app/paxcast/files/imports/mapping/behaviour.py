"""Whether the counts, ids, times and statuses that were mapped behave like their fields."""

from datetime import time

import polars as pl

from paxcast.files.imports.mapping import headers, hints, rivals
from paxcast.files.imports.mapping.layout import Layout
from paxcast.files.imports.mapping.sample import MOST, Sample, share
from paxcast.files.imports.schemas import Kind, Reading, translations
from paxcast_models.errors import Remedy

_MOST_SEATS = 3000  # no train or aircraft has more
_CHEAPEST_SEAT = 5  # in any currency
_PLACEHOLDER_ID = r"^(?:0+|-1|9{5,})$"
_LONGEST_FLIGHT, _END_OF_NIGHT = time(18), time(5)


def review(layout: Layout, sample: Sample, reading: Reading) -> None:
    checks = {
        "cumulative_sales": [_sales_are_seats],
        "capacity": [_capacity_is_not_seats_left] if layout.kind != Kind.TIMETABLE else [],
        "seats": [_seats_are_each_rows_own, _seats_are_not_running_totals],
        "passenger_id": [_ids_are_people] if layout.kind == Kind.TRIPS else [],
        "departure_time": [_times_are_not_durations],
    }
    for field, tests in checks.items():
        for test in tests if layout.is_guess(field) else ():
            test(layout, sample, layout.positions[field])
    if "days_before" in layout.positions:
        _find_negative_days(layout, sample, layout.positions["days_before"])
    if "passenger_id" in layout.positions and layout.kind == Kind.TRIPS:
        _find_placeholder_ids(layout, sample, layout.positions["passenger_id"])
    if "status" in layout.positions and layout.kind != Kind.TIMETABLE:
        _find_status_dates(layout, sample)
        if "c" not in translations(reading.status):
            _letter_c_is_clear(layout, sample, layout.positions["status"])


def _group(layout: Layout, sample: Sample, *fields: str) -> pl.Series:
    """A number for the rows that agree in their series and in `fields`."""
    return sample.group(*layout.series_columns(*fields))


def _sales_are_seats(layout: Layout, sample: Sample, at: int) -> None:
    """Sales is also a word for money."""
    if not headers.says(layout.header[at], "sales|ventes|verk[aä]ufe"):
        return
    named = headers.candidates(Kind.SALES, {other: layout.header[other] for other in layout.leftovers})
    is_explicit = headers.says(layout.header[at], "^cum")
    others = (
        [candidate.position for candidate in named.get("cumulative_sales", ())] if is_explicit else layout.leftovers
    )
    others = [other for other in others if hints.may_count_seats(layout.header[other])]
    others = [other for other in others if sample.fit(other, "seats") >= MOST]
    if is_explicit and not others:
        return
    sales = sample.values(at, "fare")
    is_money = not is_explicit and share(sales.filter(sales > 0) > _MOST_SEATS) > 1 - MOST
    if "capacity" in layout.positions and not is_explicit:
        is_money |= share(sales > 3 * sample.values(layout.positions["capacity"], "capacity")) > 0.5
    counts = [other for other in others if _is_price(sales / sample.values(other, "seats"))]
    if is_money or counts:
        layout.ask(
            at,
            "looks like money, not seats",
            *(layout.remedy("If this column counts the seats, say so", other, "cumulative_sales") for other in counts),
            layout.remedy("If it is the revenue so far, say so", at, "cumulative_revenue"),
            layout.remedy("If it does count seats, say so", at, "cumulative_sales"),
        )


def _is_price(ratios: pl.Series) -> bool:
    ratios = ratios.filter(ratios.is_finite())
    return (
        share((ratios >= _CHEAPEST_SEAT) & (ratios / ratios.median()).is_between(0.5, 2)) >= MOST
        if len(ratios)
        else False
    )


def _capacity_is_not_seats_left(layout: Layout, sample: Sample, at: int) -> None:
    """Capacity stays as it is while seats sell. Seats left fall by as many."""
    rows = pl.DataFrame({"left": sample.values(at, "capacity")})
    if "cumulative_sales" in layout.positions:
        sold = sample.values(layout.positions["cumulative_sales"], "cumulative_sales")
        steps = rows.with_columns(sold=sold).select(pl.all().diff().over(pl.lit(_group(layout, sample))))
    else:  # each row of a log sells its own seats
        seats = pl.lit(sample.values(layout.positions["seats"], "seats")) if "seats" in layout.positions else pl.lit(1)
        departure = pl.lit(_group(layout, sample, "departure_date"))
        steps = rows.select(pl.col("left").diff().over(departure), sold=seats)
    steps = steps.filter(pl.col("sold") != 0)
    stays, falls = int((steps["left"] == 0).sum()), int((steps["left"] == -steps["sold"]).sum())
    has_two_meanings = headers.says(layout.header[at], "可售")
    if falls > stays and has_two_meanings:
        layout.assign("seats_left", at)
    elif falls > stays + layout.has_own_name("capacity") or (has_two_meanings and not stays):
        layout.ask(
            at,
            "may be the seats still unsold, not the capacity",
            layout.remedy("If it is, say so", at, "seats_left")
            if layout.kind == Kind.SALES and not layout.days
            else layout.remedy("If it is, leave it out", at),
            layout.remedy("If it is the capacity, say so", at, "capacity"),
        )


def _seats_are_each_rows_own(layout: Layout, sample: Sample, at: int) -> None:
    """An extract with a row for each traveller repeats the party's size on every one."""
    seats = pl.col("seats")
    rows = pl.DataFrame({"seats": sample.values(at, "seats")})
    rows = rows.with_columns(day=_group(layout, sample, "departure_date", "booking_date", "days_before"))

    def parties(*references: int) -> pl.DataFrame:
        return rows.with_columns(booking=sample.group(*references)).filter(seats > 1).group_by(pl.all()).len()

    alike = parties()
    if not (alike["len"] > 1).any():
        return
    # Under the field's own name, a party or two that are alike by chance are no reason to ask.
    is_repeated = share(alike["len"] % alike["seats"] == 0) >= MOST and alike.height > 2 * layout.has_own_name("seats")
    tickets = [layout.positions["ticket_number"]] if "ticket_number" in layout.positions else []
    for reference in (*layout.leftovers, *layout.left_out, *tickets):
        booked = parties(reference)
        is_repeated |= sample.determines(reference, at) and share(booked["len"] == booked["seats"]) > 0.5
    if is_repeated:
        layout.ask(
            at,
            "looks like the size of the party, repeated on a row for each of its travellers",
            layout.remedy("If each row is one seat, leave it out", at),
            layout.remedy("If each row books that many seats, say so", at, "seats"),
        )


def _seats_are_not_running_totals(layout: Layout, sample: Sample, at: int) -> None:
    if layout.has_own_name("seats"):
        return
    clock = "booking_date" if "booking_date" in layout.positions else "days_before"
    if clock not in layout.positions:
        return
    days = sample.values(layout.positions[clock], clock).cast(pl.Int32) * (1 if clock == "booking_date" else -1)
    rows = pl.DataFrame(
        {"curve": _group(layout, sample, "departure_date"), "day": days, "seats": sample.values(at, "seats")}
    )
    if rows.select("curve", "day").is_duplicated().any():
        return
    steps = rows.sort("day").select(pl.col("seats").diff().over("curve")).to_series()
    is_snapshot = headers.says(layout.column(clock), "^days before$")  # as a table of sales has it
    if (is_snapshot or (steps > 0).sum() >= 8) and share(steps < 0) <= 0.1:
        layout.ask(
            at,
            "looks like running totals, not each day's own sales",
            Remedy("If it is, import the file as sales", command="import sales"),
            layout.remedy("If each row books that many seats, say so", at, "seats"),
        )


def _ids_are_people(layout: Layout, sample: Sample, at: int) -> None:
    """Passenger 1 of one booking is not passenger 1 of the next."""
    if not rivals.is_position(at, sample):
        return
    is_first = sample.values(at, "seats") == 1
    bookings = [other for other in layout.leftovers if headers.says(layout.header[other], hints.BOOKING)]
    restarts = any(
        sample.text(other).filter(is_first).n_unique() == sample.text(other).n_unique() > 1 for other in bookings
    )
    ids = [other for other in layout.leftovers if other not in bookings and sample.matches(other, r"^\w*\d{4}\w*$")]
    is_doubtful = ids or headers.says(layout.header[at], r"^(?:passenger|pax) ?(?:no|number)$")
    if restarts or (is_doubtful and not layout.has_own_name("passenger_id")):
        advice = "Name the column that stays with a person"
        layout.ask(
            at,
            "looks like each traveller's position in a booking, which would merge different people",
            *[layout.remedy(advice, other, "passenger_id") for other in ids]
            or [Remedy(advice, "map", "COLUMN=passenger_id")],
            layout.remedy("If it is this one, say so", at, "passenger_id"),
        )


def _times_are_not_durations(layout: Layout, sample: Sample, at: int) -> None:
    if layout.has_own_name("departure_time") or headers.says(layout.header[at], "dep|start|std|ab|起飞|发车|开车|出发"):
        return
    if "departure_date" in layout.positions:
        stamps = sample.distinct_values(layout.positions["departure_date"], "time_in_date")
        if (stamps > time()).any():  # the date has a time of its own
            del layout.positions["departure_time"]
            return
    times = sample.values(at, "departure_time").drop_nulls()
    longest = _LONGEST_FLIGHT if headers.says(layout.header[at], "flight") else _END_OF_NIGHT
    if (times > time()).any() and (times < longest).all():
        layout.ask(
            at,
            "may be how long the trip takes, not when it leaves",
            layout.remedy("If it is, leave it out", at),
            layout.remedy("If it is the time of departure, say so", at, "departure_time"),
        )


def _find_negative_days(layout: Layout, sample: Sample, at: int) -> None:
    """Some systems count up to the departure: -3, -2, -1, 0. Days after it would show no more sales."""
    days = sample.values(at, "days_before")
    if (days > 0).any() or days.filter(days < 0).n_unique() < 2:
        return
    if "cumulative_sales" in layout.positions:
        sold = sample.values(layout.positions["cumulative_sales"], "cumulative_sales")
        rows = pl.DataFrame({"curve": _group(layout, sample, "departure_date"), "day": days, "sold": sold})
        steps = rows.sort("day").select(pl.col("sold").diff().over("curve")).to_series()
        if steps.count() and steps.sum() <= 0:
            return
    layout.parsers["days_before"] = "negative_days"


def _find_placeholder_ids(layout: Layout, sample: Sample, at: int) -> None:
    """An id such as 0 is a person only among ids that are numbered from there, and if it travels no more than they."""
    ids = sample.values(at, "passenger_id").drop_nulls().alias("id")
    is_suspect = pl.col("id").str.contains(_PLACEHOLDER_ID)
    if not ids.str.contains(_PLACEHOLDER_ID).any():
        return
    counts, number = ids.value_counts(), pl.col("id").cast(pl.Int64, strict=False)
    others = counts.remove(is_suspect)
    for suspect, trips in counts.filter(is_suspect).iter_rows() if others.height else ():
        has_neighbours = others.select(((number - float(suspect)).abs() < 1000).any()).item()
        if not has_neighbours or (trips > 3 * others["count"]).all():
            layout.placeholder_ids.append(suspect)


def _find_status_dates(layout: Layout, sample: Sample) -> None:
    """A date that nearly every live row has too is that of the row's status, whatever the status is."""
    at = layout.positions.get("cancelled_date", layout.positions.get("refunded"))
    if at is not None and sample.fit(at, "cancelled_date") >= 0.5:
        is_live = sample.values(layout.positions["status"], "status").is_in(["travelled", "open"])
        layout.has_status_dates = share(sample.values(at, "cancelled_date").filter(is_live).is_not_null()) >= MOST


def _letter_c_is_clear(layout: Layout, sample: Sample, at: int) -> None:
    """On a coupon, C is checked in. Elsewhere it may be confirmed or cancelled."""
    letters = set(sample.distinct(at).str.to_uppercase())
    is_coupon = headers.says(layout.header[at], "coupon|cpn|票联") or bool(letters & set("FOLIUZ"))
    if "C" in letters and not is_coupon and (layout.kind == Kind.BOOKINGS or len(letters) > 1):
        layout.ask(
            at,
            "has the status C, which may be confirmed or cancelled",
            Remedy("If it is confirmed, say so", "status", "C=travelled"),
            Remedy("If it is cancelled, say so", "status", "C=refunded"),
        )
