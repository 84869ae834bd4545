"""Why an alert was raised, in a sentence."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from paxcast.revenue.alerts.schemas import AlertKind

NAMED = 3  # series, in an alert about a feed

_STOPPED = {
    "cancelled": "The timetable has cancelled it, so it is left out of the totals.",
    "no_seats": "It has no seats, so it is taken as cancelled and left out of the totals.",
    "emptied": "Its sales fell to zero and stayed there, so it is taken as cancelled and left out of the totals.",
    "left_feed": "It is no longer in the snapshots, so it is left out of the totals.",
    "renumbered": "Its departures up to this one now run under another number, and count only there.",
}


def series_label(names: Mapping[str, Any]) -> str:
    route = " → ".join(filter(None, (names["origin"], names["destination"])))
    return " · ".join(filter(None, (names["service"], route, names["cabin"], names["fare_class"]))) or "Unnamed series"


def about_departure(alert: Mapping[str, Any], holiday: str | None) -> str:
    observed, usual, lead = round(alert["observed"]), round(alert["usual"] or 0), alert["days_before"]
    to_go, weekdays = f"{lead} day{'s' * (lead != 1)} to go", f"recent {alert['day']:%A}s"
    match alert["cause"]:
        case "oversold":
            why = f"{observed:,} sold on {usual:,} seats, with {to_go}."
        case "sell_out":
            left = f"{observed:,} seat{'s' * (observed != 1)} left" if observed else "Full"
            why = f"{left} with {to_go}; {weekdays} went on to sell {usual:,} more."
        case "jump":
            verdict = "forecasts ignore it as a glitch" if alert["usual"] is None else f"{usual:+,} is usual"
            why = f"Sales moved by {observed:+,} in one snapshot, with {to_go}; {verdict}."
        case "ahead" | "behind":
            why = f"{observed:,} sold with {to_go}; {weekdays} had {usual:,} by now."
        case stopped:
            why = _STOPPED[stopped]
    return f"{why} In the calendar: {holiday.split(' (')[0]}." if holiday else why


def about_feed(kind: AlertKind, day: date, members: Sequence[Mapping[str, Any]]) -> str:
    fault = {
        AlertKind.STALE: "No snapshot has come since {}",
        AlertKind.FROZEN: "The snapshot of {} merely repeats the one before",
        AlertKind.GLITCH: "The snapshot of {} is far off on nearly every departure, and is ignored,",
    }[kind].format(f"{day.day} {day:%B}")
    others = f" and {len(members) - NAMED:,} more series" if len(members) > NAMED else ""
    return f"{fault} for {'; '.join(map(series_label, members[:NAMED]))}{others}."
