"""Accuracy: backtests, the forecasts as they were issued, overrides, and the paper's correlations."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated
from uuid import UUID

from fastapi import Request, Response

from paxcast.data.sales.schemas import SeriesFilter
from paxcast.entry.console import charts, formats, pickers
from paxcast.entry.console.charts import Chart, Trace
from paxcast.entry.console.forms import filled
from paxcast.entry.console.rendering import last_page, page, see
from paxcast.entry.console.routing import EXPORT, console_router
from paxcast.files.exports.downloads import download
from paxcast.files.exports.files import Format
from paxcast.platform.errors import NotFound
from paxcast.platform.http.routing import Db
from paxcast.platform.jobs import service as jobs
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.platform.schemas import Page
from paxcast.revenue.forecasts import backtests, context, training
from paxcast.revenue.forecasts.issued import service as issued
from paxcast.revenue.forecasts.issued.schemas import Outcomes
from paxcast.revenue.forecasts.overrides import record
from paxcast.revenue.forecasts.overrides.schemas import OverrideQuery
from paxcast.revenue.forecasts.schemas import Backtest, BacktestScore, BacktestSettings, CorrelationReport
from paxcast_models.booking import methods

router = console_router()

HORIZONS = [1, 2, 3, 7, 14, 21, 28, 56, 90]  # offered for a backtest

_shares = partial(charts.scale, label=partial(formats.percent, digits=1), suffix="%")


@router.get("/console/accuracy")
def show_accuracy(
    request: Request,
    wanted: Annotated[SeriesFilter, filled(SeriesFilter)],
    paging: Annotated[Page, filled(Page, limit=10)],
    db: Db,
    backtest: UUID | None = None,
) -> Response:
    with db.read() as conn:
        if registry.active_id(conn, ModelKind.FORECASTS) is None:
            return page(request, "accuracy.html", plots=None)
        overrides = record.list_overrides(conn, OverrideQuery(**paging.model_dump()))
        if paging.offset and not overrides.results:
            return last_page(request, overrides.total, paging.limit)
        kept, outcomes = backtests.list_backtests(conn, Page()), issued.outcomes(conn)
        shown = backtests.get(conn, str(backtest)) if backtest else next(iter(kept), None)
        plots, correlations = {"issued": _issued_chart(outcomes)}, None
        with suppress(NotFound):
            correlations = training.correlations(conn, wanted)
            plots["c_j"] = _correlation_chart(correlations)
        return page(
            request,
            "accuracy.html",
            plots=plots | (_backtest_charts(shown) if shown else {}),
            backtest=shown,
            kept=kept,
            usual=shown.settings if shown else BacktestSettings(),
            methods=methods.NAMES,
            horizons=HORIZONS,
            pickers=pickers.of(conn, wanted),
            jobs=jobs.list_jobs(conn, Page(limit=1), [BacktestSettings().kind]),
            outcomes=outcomes,
            paging=paging,
            overrides=overrides,
            as_of=context.of(conn).as_of,
            correlations=correlations,
            weekdays=formats.WEEKDAYS,
        )


@router.post("/console/admin/backtests")
def start_backtest(
    settings: Annotated[BacktestSettings, filled(BacktestSettings, methods=[], horizons=[])], db: Db
) -> Response:
    with db.write() as conn:
        jobs.request(conn, settings)
    return see("/console/accuracy")


@router.get("/console/backtests/{backtest_id}/export", responses=EXPORT)
def export(backtest_id: UUID, db: Db, format: Format = "csv") -> Response:
    with db.read() as conn:
        return download(backtests.forecasts(conn, str(backtest_id)), "backtest", format)


def _backtest_charts(backtest: Backtest) -> dict[str, Chart]:
    names = sorted({score.method for score in backtest.by_method}, key=list(methods.NAMES).index)
    leads = sorted({score.days_before or 0 for score in backtest.by_lead})

    def by_method(
        scores: Sequence[BacktestScore], point: Callable[[BacktestScore], tuple[int, float | None]]
    ) -> list[Trace]:
        return [
            Trace(name, "joined", charts.colour(rank), sorted(point(row) for row in scores if row.method == name))
            for rank, name in enumerate(names)
        ]

    errors = by_method(backtest.by_lead, lambda score: (leads.index(score.days_before or 0), score.wape))
    coverage = by_method(backtest.by_lead, lambda score: (leads.index(score.days_before or 0), score.coverage))
    daily = by_method(backtest.by_weekday, lambda score: (score.weekday or 0, score.wape))
    days = charts.categories("Days before departure", list(map(str, leads)))
    aim = Trace(
        "Aim", "line", "reference dashed", [(x, backtest.settings.level) for x in (days.start, days.end)], False
    )
    weekdays = charts.categories("Day of departure", formats.WEEKDAYS)
    return {
        "by_lead": Chart("WAPE of each method by lead time", days, _shares("WAPE", charts.heights(errors)), errors),
        "by_weekday": Chart("WAPE of each method by weekday", weekdays, _shares("WAPE", charts.heights(daily)), daily),
        "coverage": Chart("Coverage by lead time", days, _shares("Finals inside the band", [1]), [*coverage, aim]),
    }


def _issued_chart(outcomes: Outcomes) -> Chart:
    rows = sorted(outcomes.by_day, key=lambda row: row.issued_on)
    days = list(dict.fromkeys(row.issued_on for row in rows))
    traces = [
        Trace(
            f"{formats.counted(lead, 'day')} out",
            "joined",
            charts.colour(rank),
            [(days.index(row.issued_on), row.wape) for row in rows if row.days_before == lead],
        )
        for rank, lead in enumerate(sorted({row.days_before for row in rows}))
    ]
    issued_on = charts.categories("Day of issue", [f"{day.day} {day:%b}" for day in days], most_ticks=5)
    return Chart("WAPE of the forecasts issued each day", issued_on, _shares("WAPE", charts.heights(traces)), traces)


def _correlation_chart(found: CorrelationReport) -> Chart:
    line = Trace("Correlation", "line", "forecast", list(enumerate(found.by_lead)))
    height = charts.scale("Correlation with the final", [1, *found.by_lead], partial(formats.number, digits=2))
    return Chart("Correlation of early sales with the final", charts.countdown(len(found.by_lead) - 1), height, [line])
