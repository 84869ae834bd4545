"""Timestamps with a time zone. Timetables go by the local clock, so none is converted, but two kinds are suspect."""

import polars as pl

from paxcast.platform.errors import Invalid

UTC_NOTE = "Departures are given in UTC, and were taken as written. Their local date may be another."


def has_utc_times(departures: pl.Series) -> bool:
    return departures.str.contains(r"[T ](?:0[1-9]|[12]\d):[\d:.]+(?:Z|\+00:?00)$").any()


def refuse_shifted_dates(departures: pl.Series) -> None:
    """Plain dates that were taken for midnight UTC and shown further west fall on the evening before.

    No timetable moves by an hour with summer time, as they do.
    """
    stamps = departures.str.extract_groups(r"[T ]([0-9]{2}):00:[0.]+-([0-9]{2}):?00$").struct.unnest().cast(pl.Int32)
    hours, behind = stamps.unique().get_columns()
    if len(hours) > 1 and ((hours + behind) == 24).fill_null(False).all():
        raise Invalid(
            "Every departure is midnight UTC shown in a western time zone, so each date reads a day early. "
            "Export the departures as plain dates."
        )
