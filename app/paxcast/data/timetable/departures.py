"""Reading the timetable as it was known on a day, or with the history of its changes.

Frames have the columns of the table, and `continues_key`. `stops` is a list of names without case or padding, and
`stops_as_spelt` the text that was stored.
"""

from collections.abc import Iterable, Iterator
from datetime import date

import polars as pl
import sqlalchemy as sa

from paxcast.data.changes import read_rows
from paxcast.data.sales import curves, series
from paxcast.data.sales.schemas import Departures
from paxcast.data.sales.tables import series as series_table
from paxcast.data.timetable import versions
from paxcast.data.timetable.tables import timetable
from paxcast.data.validation import TIMETABLE
from paxcast.platform.store import bulk


def history(
    conn: sa.Connection,
    services: Iterable[str] | None = None,
    first: date | None = None,
    last: date | None = None,
    as_of: date | None = None,
) -> pl.DataFrame:
    """Every version known by `as_of`, of the departures from `first` to `last`, sorted by departure, cabin and time."""
    select = sa.select(timetable).where(timetable.c.departure_date.between(first or date.min, last or date.max))
    if services is not None:
        keys = series.folded(pl.Series("key", list(services), pl.String)).to_frame()
        select = select.where(bulk.among(conn, keys, timetable.c.service_key))
    rows = bulk.read(conn, select).sort(*versions.KEY, "known_from")
    rows = _known_by_now(conn, rows).unique([*versions.KEY, "known_from"], keep="last", maintain_order=True)
    return _for_reading(rows.filter(pl.col("known_from") <= (as_of or date.max)))


def read(
    conn: sa.Connection,
    services: Iterable[str] | None = None,
    first: date | None = None,
    last: date | None = None,
    as_of: date | None = None,
) -> pl.DataFrame:
    """The last version in `history` of each departure and cabin."""
    return versions.latest(history(conn, services, first, last, as_of))


def from_frame(frame: pl.DataFrame, as_of: date | None = None) -> pl.DataFrame:
    """The `history` that storing `frame` would give, beside sales that run to `as_of`."""
    rows = versions.keyed(frame)
    nothing = rows.clear().with_columns(known_from=pl.lit(None, pl.Date)).select(versions.COLUMNS)
    return _for_reading(versions.first(versions.revised(nothing, rows), as_of).sort(*versions.KEY, "known_from"))


def of_series(rows: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """The timetable `rows` that hold for each series in `names`: its cabin's, or else the whole service's.

    Adds `series_id`, `timetable_cabin` (empty for the whole service), and `board` and `alight`, the positions of the
    series' two ends among the stops. A series that names no stations rides the whole way. They are null if its
    stations are not among the stops in that order.
    """
    keys = names.select("series_id", *(series.folded(names[name]).alias(f"{name}_key") for name in series.TRIP_NAMES))
    own = keys.join(rows, on=["service_key", "cabin_key"])
    own_from = own.group_by("series_id", "departure_date").agg(own_from=pl.col("known_from").min())
    shared = keys.join(rows.filter(cabin_key="").drop("cabin_key"), on="service_key").with_columns(cabin_key=pl.lit(""))
    shared = shared.join(own_from, on=["series_id", "departure_date"], how="left")
    found = pl.concat([own, shared.remove(pl.col("known_from") >= pl.col("own_from")).select(own.columns)])
    ends = ["stops", "origin_key", "destination_key"]
    rides = found.select(ends).drop_nulls().unique()
    positions = pl.DataFrame(
        [_positions(*ride) for ride in rides.iter_rows()], {"board": pl.Int64, "alight": pl.Int64}, orient="row"
    )
    found = found.join(rides.hstack(positions), on=ends, how="left").with_columns(timetable_cabin="cabin_key")
    return found.drop(ends[1:]).sort("series_id", "departure_date", "known_from")


def services(conn: sa.Connection) -> pl.DataFrame:
    """The distinct `service_key`, `stops`, `continues_key` and `known_from` in `history`."""
    row = timetable.c
    rows = bulk.read(conn, sa.select(row.service_key, row.stops, row.continues, row.known_from).distinct())
    return (
        _for_reading(_known_by_now(conn, rows))
        .drop("continues", "stops_as_spelt")
        .unique()
        .sort("service_key", "known_from")
    )


def unsold_series(conn: sa.Connection) -> pl.DataFrame:
    """The series of the timetable's services that have no sales at all, as `series.find` gives them."""
    expected = series.keys_of(unsold_names(conn)).to_frame()
    return series.find(conn, ids=read_rows(conn, series_table, expected)["id"])


def unsold_names(conn: sa.Connection) -> pl.DataFrame:
    row = timetable.c
    listed = bulk.read(conn, sa.select(row.service_key, row.service, row.cabin, row.stops, row.continues).distinct())
    return expected_series(listed.with_columns(pl.col("stops").str.split(">")), series.find(conn))


def expected_series(rows: pl.DataFrame, sold: pl.DataFrame) -> pl.DataFrame:
    """`series.NAMES` for the services in the timetable's `rows` that are not among the `sold` series.

    Such a service has the series of the one that it continues, or else one for its whole way in each cabin.
    """
    sold = sold.select(*series.NAMES, earlier=series.folded(sold["service"]))
    listed = rows.join(sold, left_on="service_key", right_on="earlier", how="anti")
    listed = listed.with_columns(earlier=series.folded(listed["continues"]))
    continued = listed.select("service_key", "service", "earlier").join(sold.drop("service"), on="earlier")
    stops = pl.col("stops")
    new = (
        listed.join(continued, on="service_key", how="anti")
        .remove((pl.col("cabin") == "") & (pl.col("cabin") != "").any().over("service_key"))
        .sort(stops.list.len().fill_null(0), stops.list.join(">"))
        .unique(["service_key", "cabin"], keep="last")
        .with_columns(origin=stops.list.first(), destination=stops.list.last(), fare_class=pl.lit(""))
    )
    return pl.concat([continued.select(series.NAMES), new.select(series.NAMES)]).fill_null("").unique()


def matching(conn: sa.Connection, wanted: Departures) -> Iterator[pl.DataFrame]:
    """The timetable as it stands, with the columns of an import."""
    yield versions.latest(stored(conn, wanted)).select(*TIMETABLE.schema)


def stored(conn: sa.Connection, wanted: Departures) -> pl.DataFrame:
    """The rows of the table that `wanted` stands for."""
    wanted.refuse_names("Timetable rows", "origin", "destination", "fare_class")
    select = sa.select(timetable).where(timetable.c.departure_date.between(*wanted.dates))
    for field, name in wanted.given_names.items():
        select = select.where(sa.false() if "\0" in name else timetable.c[f"{field}_key"] == series.fold(name))
    return bulk.read(conn, select)


def _known_by_now(conn: sa.Connection, rows: pl.DataFrame) -> pl.DataFrame:
    """Deleting sales can take their latest day back to before a change, which must still count for the present."""
    return rows.with_columns(pl.col("known_from").clip(upper_bound=curves.latest_day(conn) or versions.ALWAYS))


def _for_reading(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(
        series.folded(rows["stops"]).str.split(">"),
        stops_as_spelt="stops",
        continues_key=series.folded(rows["continues"]),
    )


def _positions(stops: list[str], origin: str, destination: str) -> tuple[int | None, int | None]:
    try:
        board = stops.index(origin) if origin else 0
        alight = stops.index(destination, board + 1) if destination else len(stops) - 1
    except ValueError:
        return None, None
    return (board, alight) if board < alight else (None, None)
