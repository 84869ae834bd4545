"""Why an alert was raised, in a sentence."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from paxcast.revenue.alerts.schemas import AlertKind

NAMED = 3  # series, in an alert about a feed


def series_label(names: Mapping[str, Any]) -> str:
    route = " → ".join(filter(None, (names["origin"], names["destination"])))
    return " · ".join(filter(None, (names["service"], route, names["cabin"]))) or "Unnamed series"


def about_departure(alert: Mapping[str, Any], holiday: str | None) -> str:
    observed, usual, lead = round(alert["observed"]), round(alert["usual"]), alert["days_before"]
    to_go, weekdays = f"{lead} day{'s' * (lead != 1)} to go", f"recent {alert['day']:%A}s"
    match alert["kind"]:
        case AlertKind.SELL_OUT:
            left = f"{observed:,} seat{'s' * (observed != 1)} left" if observed else "Full"
            why = f"{left} with {to_go}; {weekdays} went on to sell {usual:,} more."
        case AlertKind.JUMP:
            why = f"Sales moved by {observed:+,} in one snapshot, with {to_go}; {usual:+,} is usual."
        case _:
            why = f"{observed:,} sold with {to_go}; {weekdays} had {usual:,} by now."
    return f"{why} In the calendar: {holiday.split(' (')[0]}." if holiday else why


def about_feed(kind: AlertKind, day: date, labels: Sequence[str], count: int) -> str:
    fault = {
        AlertKind.STALE: "No snapshot has come since {}",
        AlertKind.FROZEN: "The snapshot of {} merely repeats the one before",
        AlertKind.GLITCH: "The snapshot of {} is far off on nearly every departure, and is ignored,",
    }[kind].format(f"{day.day} {day:%B}")
    others = f" and {count - len(labels):,} more series" if count > len(labels) else ""
    return f"{fault} for {'; '.join(labels)}{others}."
