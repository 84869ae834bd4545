"""Choosing among the columns whose names fit one field."""

from paxcast.files.imports.fields import SERIES
from paxcast.files.imports.mapping import headers
from paxcast.files.imports.mapping.headers import Candidate
from paxcast.files.imports.mapping.layout import Layout
from paxcast.files.imports.mapping.sample import Sample
from paxcast.files.imports.schemas import Kind
from paxcast.files.imports.wording import quoted

_DECISIVE = (
    "departure_date",
    "days_before",
    "snapshot_date",
    "cumulative_sales",
    "capacity",
    "seats",
    "spend",
    "trips",
)
_LARGEST_PARTY = 30


def choose(field: str, candidates: list[Candidate], layout: Layout, sample: Sample | None) -> int | None:
    """The column of `field`, if any. Where two are equally good and would give different results, the user is asked."""
    if sample and (len(candidates) > 1 or any(candidate.vagueness for candidate in candidates)):
        candidates = _by_values(field, candidates, sample)
    if not candidates:
        return None
    best, *others = candidates
    for other in others:
        if sample and _is_rival(field, best, other, layout, sample):
            ask_which(layout, field, best.position, other.position)
    return best.position


def ask_which(layout: Layout, field: str, first: int, second: int) -> None:
    layout.ask(
        first,
        f"and column {quoted(layout.header[second])} differ, and either could be {field}",
        layout.remedy("To use the first, leave out the second", second),
        layout.remedy("To use the second, leave out the first", first),
    )


def is_position(position: int, sample: Sample) -> bool:
    """Whether a column could number the travellers within each booking."""
    if not sample.matches(position, r"^0*\d\d?(?:\.0)?$"):
        return False
    numbers = sample.values(position, "seats").drop_nulls()
    return bool((numbers <= _LARGEST_PARTY).all() and (numbers == 1).sum() > 1)


def _by_values(field: str, candidates: list[Candidate], sample: Sample) -> list[Candidate]:
    """Those whose values fit the field. Failing any, those whose faults are then worth reporting."""
    fits = {candidate: sample.fit(candidate.position, field) for candidate in candidates}
    fitting = [candidate for candidate, fit in fits.items() if fit >= 0.5]
    if field == "passenger_id":
        fitting = [candidate for candidate in fitting if not is_position(candidate.position, sample)]
    # A column of cancellations may well be empty in one file.
    unfit = [
        candidate
        for candidate, fit in fits.items()
        if fit or not candidate.vagueness or sample.distinct(candidate.position).is_empty()
    ]
    return fitting or unfit[:1]


def _is_rival(field: str, best: Candidate, other: Candidate, layout: Layout, sample: Sample) -> bool:
    first, second = best.position, other.position
    if field == "passenger_id":
        return not (sample.determines(first, second) and sample.determines(second, first))
    if (best.vagueness, best.rank) != (other.vagueness, other.rank):
        is_decisive = field in _DECISIVE or (field in SERIES and layout.kind != Kind.TRIPS)
        has_own_name = headers.plain(layout.header[first]) == headers.plain(field)
        if has_own_name or best.vagueness < other.vagueness or not is_decisive:
            return False
        if best.vagueness and field.endswith("_date"):  # such as a date, and the arrival after it
            return False
    if field in SERIES:  # a code and a name, or a station and its city
        return not sample.determines(first, second)
    return bool((sample.values(first, field) != sample.values(second, field)).any())
