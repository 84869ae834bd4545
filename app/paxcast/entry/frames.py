"""The Python API. A frame is read as an import would read it, and answered by the service's own code."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl
from pydantic import BaseModel
from threadpoolctl import threadpool_limits

from paxcast.data.calendars.schemas import CountryChoice
from paxcast.files.imports import frames as imports
from paxcast.files.imports.schemas import Kind, Options
from paxcast.loyalty import frames as loyalty
from paxcast.loyalty.schemas import Flagging, PassengerTraining
from paxcast.platform.errors import validated
from paxcast.revenue.forecasts import frames as revenue
from paxcast.revenue.forecasts.schemas import LEVEL, BacktestSettings, ForecastFilter
from paxcast_models.calendar import Calendar

if TYPE_CHECKING:
    import pandas as pd

Frame = TypeVar("Frame", bound="pl.DataFrame | pd.DataFrame")

_ONE_THREAD = {"limits": 1, "user_api": "blas"}  # as in the service, since a sum's last digit depends on the threads


def forecast(
    sales: Frame,
    *,
    timetable: "pl.DataFrame | pd.DataFrame | None" = None,
    country: str | None = None,
    as_of: date | str | None = None,
    method: str = "auto",
    level: float = LEVEL,
    **options: object,
) -> Frame:
    """Train on `sales`, and forecast the final sales and revenue of every open departure.

    Args:
        sales: booking curves or a booking log, with the columns of an import.
        timetable: with the columns of its import.
        country: whose holidays count, such as "CN" or "GB-ENG".
        as_of: the last day whose data may be used; by default the latest with data.
        method: "auto", or one of the plain methods or the paper's, such as "model-2".
        level: the share of finals expected from `low` to `high`.
        options: the filters of `paxcast forecast`, such as `service` and `departure_to`, and the options of
            `paxcast import`, such as `date_order`.

    Returns:
        A row for each open departure, with the columns of `paxcast forecast --details`.

    >>> import paxcast
    >>> from paxcast_models.simulation import simulate_sales
    >>> sales = simulate_sales(series=2, days=120, lead=14)
    >>> found = paxcast.forecast(sales, cabin="economy", departure_to="2025-07-03")
    >>> found["days_before"].to_list(), bool((found["low"] < found["high"]).all())
    ([1, 2, 3], True)
    """
    wanted, reading = _split(options | {"as_of": as_of, "method": method, "level": level}, ForecastFilter)
    with threadpool_limits(**_ONE_THREAD):
        return _like(
            sales, revenue.forecast(_sales(sales, reading), _timetable(timetable), _calendar(country), **wanted)
        )


def backtest(
    sales: Frame,
    *,
    timetable: "pl.DataFrame | pd.DataFrame | None" = None,
    country: str | None = None,
    horizons: Sequence[int] | str = (1, 3, 7, 14, 28),
    methods: Sequence[str] | str = ("auto",),
    level: float = LEVEL,
    **options: object,
) -> Frame:
    """Forecast past departures from what was known at the time.

    Args:
        sales, timetable, country, level: as for `forecast`.
        horizons: the days before departure at which to forecast.
        methods: those to compare.
        options: `departure_from` and `departure_to`, by default the last 90 days; series filters; and import options.

    Returns:
        Each forecast beside its `actual`, with the columns of `paxcast backtest --out`.

    >>> import paxcast
    >>> from paxcast_models.simulation import simulate_sales
    >>> sales = simulate_sales(series=2, days=120, lead=14)
    >>> rows = paxcast.backtest(sales, departure_from="2025-06-24", horizons=[7])
    >>> len(rows), bool((rows["forecast"] - rows["actual"]).abs().sum() < 0.2 * rows["actual"].sum())
    (14, True)
    """
    lists = {"horizons": _listed(horizons), "methods": _listed(methods)}
    wanted, reading = _split(options | lists | {"level": level}, BacktestSettings)
    with threadpool_limits(**_ONE_THREAD):
        return _like(
            sales, revenue.backtest(_sales(sales, reading), _timetable(timetable), _calendar(country), **wanted)
        )


def classify(
    trips: Frame,
    *,
    country: str | None = None,
    as_of: date | str | None = None,
    window_days: int = 365,
    threshold: float | None = None,
    top: int | None = None,
    **options: object,
) -> Frame:
    """Train on `trips`, and give every passenger their chance of rising or lapsing, and their expected spend.

    Args:
        trips: at least two windows of them, with the columns of an import.
        country, as_of: as for `forecast`.
        window_days: the stretch over which value is counted and foreseen.
        threshold: flag from this probability, and not from the model's.
        top: flag no more than this many.
        options: those of `paxcast train passengers`, such as `method`, and of `paxcast import`.

    Returns:
        A row for each passenger, with the columns of `paxcast classify --details`.

    >>> import paxcast
    >>> from paxcast_models.simulation import simulate_trips
    >>> scores = paxcast.classify(simulate_trips(passengers=1500), method="logistic", top=20)
    >>> int(scores["potential_high_value"].sum())
    20
    """
    given = options | {"country": country, "as_of": as_of, "window_days": window_days}
    training, reading = _split(given, PassengerTraining)
    asked, flagging = validated(PassengerTraining, training), validated(Flagging, {"threshold": threshold, "top": top})
    with threadpool_limits(**_ONE_THREAD):
        return _like(trips, loyalty.classify(imports.read(Kind.TRIPS, trips, reading), asked, flagging))


def _split(options: Mapping[str, object], question: type[BaseModel]) -> tuple[dict[str, object], Options]:
    """The options that belong to the `question`, and the others, which must say how to read the frame."""
    own = {name: value for name, value in options.items() if name in question.model_fields}
    return own, validated(Options, {name: value for name, value in options.items() if name not in own})


def _sales(sales: imports.Table, reading: Options) -> pl.DataFrame:
    return imports.read(imports.kind_of(sales, [Kind.SALES, Kind.BOOKINGS]), sales, reading)


def _timetable(timetable: "imports.Table | None") -> pl.DataFrame | None:
    return None if timetable is None else imports.read(Kind.TIMETABLE, timetable)


def _calendar(country: str | None) -> Calendar:
    return Calendar(validated(CountryChoice, {"country": country}).country)


def _listed(values: Sequence[object] | str) -> list[object]:
    return [part.strip() for part in values.split(",")] if isinstance(values, str) else list(values)


def _like(given: Frame, rows: pl.DataFrame) -> Frame:
    answer: Any = rows if isinstance(given, pl.DataFrame | pl.LazyFrame) else rows.to_pandas()
    return answer  # type: ignore[no-any-return]
