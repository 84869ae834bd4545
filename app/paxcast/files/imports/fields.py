"""The fields of each kind of file, and those that it needs."""

from dataclasses import dataclass

from paxcast.files.imports.column_names import NAMES
from paxcast.files.imports.schemas import Kind


@dataclass(frozen=True)
class Field:
    label: str
    names: str  # the usual ones of its column


_LABELS = {
    "service": "Train or flight number",
    "carrier": "Carrier, as part of the service's name",
    "route": "Origin and destination in one",
    "days_before": "Days before departure",
    "cumulative_sales": "Seats sold so far",
    "seats_left": "Seats still unsold",
    "cumulative_revenue": "Revenue so far",
    "closed": "Closed for sale that day",
    "cancelled_date": "Date of cancellation",
    "seats": "Seats that the row books",
    "refunded": "Refunded or cancelled: yes or no",
    "party_fare": "Price of all the row's seats",
    "no_show": "No-show: yes or no",
    "cancelled": "Cancelled: yes or no",
    "ticket_total": "Price of the whole ticket",
    "discount": "Share of the full fare paid",
    "discount_percent": "Percent of the full fare paid",
    "discount_off": "Share or percent taken off",
    "last_date": "Last date of a range",
    "continues": "The service's earlier number",
    "frat5": "Multiple of the lowest fare at which half still buy",
    "as_of": "Date of the row",
    "earlier_spend": "Spend in the first half of the window",
    "recent_spend": "Spend in the last half of the window",
}

FIELDS: dict[Kind, dict[str, Field]] = {
    kind: {name: Field(_LABELS.get(name, name.replace("_", " ").capitalize()), usual) for name, usual in names.items()}
    for kind, names in NAMES.items()
}

REQUIRED: dict[Kind, list[tuple[str, ...]]] = {
    Kind.SALES: [("departure_date",), ("days_before", "snapshot_date"), ("cumulative_sales",)],
    Kind.BOOKINGS: [("departure_date",), ("booking_date", "days_before")],
    Kind.TRIPS: [("passenger_id",), ("departure_date",), ("fare", "ticket_total")],
    Kind.FEATURES: [("passenger_id",), ("days_since_last_trip",), ("trips",), ("spend", "earlier_spend")],
    Kind.TIMETABLE: [("service",), ("departure_date",)],
}
"""A file needs one field of each group."""

SERIES = ("service", "origin", "destination", "route", "cabin", "fare_class")
PRICES = ("fare", "party_fare", "ticket_total", "cumulative_revenue")
DISCOUNTS = ("discount_percent", "discount_off", "discount")
