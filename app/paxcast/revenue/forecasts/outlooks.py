"""A market's outlook: the forecasts of its open departures and their legs, and what totals need beside them."""

import numpy as np
import polars as pl

from paxcast.data.sales.series import fold
from paxcast.revenue.forecasts import summaries
from paxcast.revenue.forecasts.assembly import Loaded
from paxcast.revenue.forecasts.markets import ESTABLISHED
from paxcast.revenue.forecasts.outputs import Frames, Output, Work
from paxcast.revenue.forecasts.schemas import DepartureStatus
from paxcast.revenue.forecasts.tables import forecasts
from paxcast_models.booking.departures import Status
from paxcast_models.booking.outlook import outlook_with_legs
from paxcast_models.booking.sponsors import THIN

DEPARTURE = ["series_id", "departure_date"]

_FIGURES = [prefix + name for prefix in ("", "revenue_") for name in ("forecast", "low", "high", "mean")]
_LEGS = pl.Schema(
    {"series_id": int, "departure_date": pl.Date, "position": int, "origin": str, "destination": str, "cabin": str}
    | {"capacity": int, "sales_in_hand": int, "busiest": bool}
    | dict.fromkeys(["forecast", "unconstrained_demand", "sell_out_probability", "load_factor"], float)
)
_STATUSES = {
    Status.SCHEDULED: (DepartureStatus.SCHEDULED, None),
    Status.IMPLIED: (DepartureStatus.IMPLIED, "No booking yet. The series usually runs on this weekday."),
    Status.CANCELLED: (DepartureStatus.CANCELLED, "The timetable has it as cancelled."),
    Status.NO_SEATS: (DepartureStatus.CANCELLED, "Taken as cancelled: its capacity is 0."),
    Status.EMPTIED: (DepartureStatus.CANCELLED, "Taken as cancelled: its sales fell to zero and stayed there."),
    Status.LEFT_FEED: (DepartureStatus.LEFT_FEED, "The latest snapshots no longer have it."),
    Status.RENUMBERED: (DepartureStatus.LEFT_FEED, "It runs under another number, which is counted in its place."),
}


def make(work: Work) -> Frames:
    loaded = work.loaded
    running, legs = outlook_with_legs(loaded.curves, work.forecaster, loaded.origin, work.method, work.level)
    rows, departed = forecast_rows(loaded, running, legs, work.method), summaries.departed(loaded)
    assert work.fitted
    return {
        "forecasts": rows,
        "legs": _named_legs(loaded, legs),
        "departed": departed,
        "weekly": summaries.weekly(loaded, rows, departed, work.level),
        "series": summaries.series(loaded, work.fitted.dependence),
    }


FORECASTS = Output(
    "forecasts",
    {"forecasts": forecasts},
    make,
    packed={"legs": _LEGS, "departed": summaries.DEPARTED, "weekly": summaries.WEEKLY, "series": summaries.SERIES},
)


def forecast_rows(loaded: Loaded, running: pl.DataFrame, legs: pl.DataFrame, method: str) -> pl.DataFrame:
    """The rows of `outlook` with their status and notes, and rows for the open departures that no longer run."""
    statuses, status = _statuses(loaded), pl.col("status")
    stopped = statuses.filter(pl.col("code") > Status.IMPLIED)
    nothing = pl.when(status == DepartureStatus.CANCELLED.value).then(0.0)
    stopped = stopped.hstack(_last_reported(loaded, stopped["departure"].to_numpy())).with_columns(
        (nothing if name[0] != "r" else nothing + 0 * pl.col("revenue_in_hand")).alias(name) for name in _FIGURES
    )
    sponsors = loaded.shard.names.select(sponsor_id="series_id", borrowed_from="label")
    running = running.join(statuses, on=DEPARTURE).join(sponsors, on="sponsor_id", how="left")
    running = running.join(_earlier_numbers(loaded), on="series_id", how="left")
    running = running.join(_busiest_on_the_way(loaded, running, legs), on="departure", how="left")
    return pl.concat([running, stopped], how="diagonal").with_columns(
        method=pl.lit(method), note=_note(), borrowed_from=pl.coalesce("borrowed_from", "continues")
    )


def _earlier_numbers(loaded: Loaded) -> pl.DataFrame:
    """What each series `continues`, while it is young."""
    labels, since = loaded.shard.names["label"], loaded.origin - ESTABLISHED.days
    young = {loaded.curves.ids[one.new]: labels[one.old] for one in loaded.renumberings if one.days[0] > since}
    return pl.DataFrame(list(young.items()), {"series_id": pl.Int64, "continues": pl.String}, orient="row")


def _statuses(loaded: Loaded) -> pl.DataFrame:
    """A row for each open departure that is known to exist, with its position among the `departures`."""
    found = summaries.own_departures(loaded, loaded.departures.day > loaded.origin)
    code = pl.col("code")
    return found.with_columns(
        status=code.replace_strict(
            {int(one): name.value for one, (name, _) in _STATUSES.items()}, return_dtype=pl.String
        ),
        why=code.replace_strict({int(one): why for one, (_, why) in _STATUSES.items()}, return_dtype=pl.String),
    )


def _last_reported(loaded: Loaded, departure: np.ndarray) -> pl.DataFrame:
    """The last snapshot of each departure, as it was reported."""
    curves, day, sales = loaded.curves, loaded.departures.day[departure], loaded.departures.sales[departure]
    lead = np.isnan(sales).argmin(axis=1)
    sold = sales[np.arange(len(lead)), lead]
    revenue = curves.in_money.at(departure, lead) if curves.in_money else np.full(len(day), np.nan)
    columns = {
        "days_before": day - loaded.origin,
        "sales_in_hand": np.nan_to_num(sold).astype(int),
        "snapshot_date": np.where(np.isnan(sold), np.nan, day - lead),
        "capacity": curves.seats(departure, np.minimum(day - loaded.origin, curves.leads - 1)),
        "revenue_in_hand": np.where(sold == 0, 0 * revenue, revenue).astype(float).round(2),
        "glitch": np.zeros(len(day), bool),
    }
    return (
        pl.DataFrame(columns, nan_to_null=True)
        .cast({"snapshot_date": pl.Int32, "capacity": pl.Int64})
        .cast({"snapshot_date": pl.Date})
    )


def _note() -> pl.Expr:
    past, sponsor = pl.col("past_departures"), pl.col("borrowed_from")
    counted = pl.format("{} past departure{}", past, pl.when(past == 1).then(pl.lit("")).otherwise(pl.lit("s")))
    history = (
        pl.when(pl.col("forecast").is_null() & past.is_not_null())
        .then(pl.lit("No history: neither this series nor its market has past departures to go by. Name a sponsor."))
        .when(sponsor.is_not_null())
        .then(pl.format("Borrows the history of {}, having {} of its own.", sponsor, counted))
        .when(pl.col("continues").is_not_null())
        .then(pl.format("Continues {}, whose history it keeps.", "continues"))
        .when(past < THIN)
        .then(pl.format("Thin history: only {}.", counted))
    )
    demand = pl.when(~pl.col("demand_known") & pl.col("turned_away").is_not_null()).then(
        pl.lit("History cannot tell its full demand, since it was seldom open on the days to come.")
    )
    return pl.concat_str("why", history, demand, separator=" ", ignore_nulls=True).replace("", None)


def _inventories(loaded: Loaded) -> pl.DataFrame:
    members = loaded.curves.members
    return pl.DataFrame({"series_id": loaded.curves.ids, "inventory": [member.inventory for member in members]})


def _load_factor() -> pl.Expr:
    return (pl.col("forecast") / pl.col("capacity").replace(0, None)).round(4).alias("load_factor")


def _busiest_on_the_way(loaded: Loaded, running: pl.DataFrame, legs: pl.DataFrame) -> pl.DataFrame:
    """The `load_factor` of each `departure`: that of the busiest leg between its two stops."""
    board, alight = loaded.curves.stops[running["departure"].to_numpy()].T
    ridden = running.select(*DEPARTURE, "departure", leg=pl.int_ranges(pl.Series(board), pl.Series(alight)))
    ridden = ridden.explode("leg", empty_as_null=False).join(_inventories(loaded), on="series_id")
    on_legs = ridden.join(
        legs.select("inventory", "departure_date", "leg", _load_factor()), on=["inventory", "departure_date", "leg"]
    )
    return on_legs.group_by("departure").agg(pl.col("load_factor").max())


def with_stops(loaded: Loaded, legs: pl.DataFrame) -> pl.DataFrame:
    """Add the `origin`, `destination` and `cabin` of the `leg` of each open departure.

    Stops are spelt as in the sales, or else the timetable. `cabin` is empty where the cabins share their seats.
    """
    names, departures = loaded.shard.names, loaded.departures
    stops = loaded.timetable.select(
        "stops",
        series_id=loaded.curves.ids[departures.series],
        departure_date=departures.day.astype("datetime64[D]"),
    ).filter(pl.col("departure_date") > loaded.shard.as_of)
    cabins = names.join(_inventories(loaded), on="series_id").select(
        "series_id",
        "origin",
        "destination",
        cabin=pl.when(pl.col("cabin").str.to_lowercase().n_unique().over("inventory") == 1)
        .then("cabin")
        .otherwise(pl.lit("")),
    )
    stations = loaded.stop_names + sorted({*names["origin"], *names["destination"]})
    spelt = {fold(station): station for station in stations}
    ends = {
        name: pl.coalesce(pl.col("stops").list.get(pl.col("leg") + step, null_on_oob=True).replace(spelt), name)
        for step, name in enumerate(("origin", "destination"))
    }
    return legs.join(stops, on=DEPARTURE).join(cabins, on="series_id").with_columns(**ends)


def _named_legs(loaded: Loaded, legs: pl.DataFrame) -> pl.DataFrame:
    rows = with_stops(loaded, legs).with_columns(_load_factor(), position="leg")
    fullest_first = rows.sort(
        "load_factor", "forecast", "sales_in_hand", -pl.col("leg"), descending=True, nulls_last=True
    )
    return fullest_first.with_columns(busiest=pl.struct("inventory", "departure_date").is_first_distinct())
