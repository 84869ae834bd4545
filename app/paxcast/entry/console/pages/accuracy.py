"""Accuracy: the latest backtest, the forecasts as they were issued, overrides, and the paper's correlations."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from fastapi import Request, Response

from paxcast.data.sales.schemas import SeriesFilter
from paxcast.entry.console import charts
from paxcast.entry.console.rendering import page, see
from paxcast.entry.console.routing import console_router, filled
from paxcast.platform.errors import NotFound
from paxcast.platform.http.routing import Db
from paxcast.platform.jobs import service as jobs
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.platform.schemas import Page
from paxcast.revenue.forecasts import backtests, training
from paxcast.revenue.forecasts.issued import service as issued
from paxcast.revenue.forecasts.issued.schemas import Outcomes
from paxcast.revenue.forecasts.overrides import record
from paxcast.revenue.forecasts.overrides.schemas import OverrideQuery
from paxcast.revenue.forecasts.schemas import Backtest, BacktestSettings, CorrelationReport, Score
from paxcast_models.booking.methods import AUTO

router = console_router()


@router.get("/console/accuracy")
def show_accuracy(
    request: Request,
    wanted: Annotated[SeriesFilter, filled(SeriesFilter)],
    paging: Annotated[Page, filled(Page, limit=10)],
    db: Db,
) -> Response:
    with db.read() as conn:
        if registry.active_id(conn, ModelKind.FORECASTS) is None:
            return page(request, "accuracy.html", figures=None)
        backtest, outcomes = backtests.latest(conn), issued.outcomes(conn)
        figures, correlations = {"issued": _issued_figure(outcomes)}, None
        with suppress(NotFound):
            correlations = training.correlations(conn, wanted)
            figures |= _correlation_figures(correlations)
        return page(
            request,
            "accuracy.html",
            figures=figures | (_backtest_figures(backtest) if backtest else {}),
            backtest=backtest,
            jobs=jobs.list_jobs(conn, Page(limit=1), [BacktestSettings().kind]),
            outcomes=outcomes,
            paging=paging,
            overrides=record.list_overrides(conn, OverrideQuery(**paging.model_dump())),
            correlations=correlations,
        )


@router.post("/console/admin/backtests")
def start_backtest(settings: Annotated[BacktestSettings, filled(BacktestSettings)], db: Db) -> Response:
    with db.write() as conn:
        jobs.request(conn, settings)
    return see("/console/accuracy")


def _backtest_figures(backtest: Backtest) -> dict[str, charts.Figure]:
    def by_method(scores: list[Score], point: Callable[[Score], tuple[object, float | None]]) -> list[Any]:
        methods = sorted({score.method for score in scores}, key=lambda name: (name != AUTO, name))
        return [(name, [point(score) for score in scores if score.method == name]) for name in methods]

    leads = sorted(backtest.by_lead, key=lambda score: score.days_before or 0)
    weekdays = sorted(backtest.by_weekday, key=lambda score: score.weekday or 0)
    errors = by_method(leads, lambda score: (score.days_before, score.wape))
    coverage = by_method(leads, lambda score: (score.days_before, score.coverage))
    daily = by_method(weekdays, lambda score: (charts.WEEKDAYS[score.weekday or 0], score.wape))
    aim = [(lead, backtest.settings.level) for lead, _ in coverage[0][1]]
    days, wape = charts.axis("Days before departure", type="category"), charts.axis("WAPE", ".1%")
    return {
        "by_lead": charts.figure([charts.dotted(*method) for method in errors], days, wape),
        "by_weekday": charts.figure([charts.bars(*method) for method in daily], charts.axis("Day of departure"), wape),
        "coverage": charts.figure(
            [
                *(charts.dotted(*method) for method in coverage),
                charts.line("Aim", aim, charts.MUTED, width=1, dash="dash", showlegend=False),
            ],
            days,
            charts.axis("Finals inside the band", ".0%", range=[0, 1.02]),
        ),
    }


def _issued_figure(outcomes: Outcomes) -> charts.Figure:
    by_lead = defaultdict(list)
    for day in outcomes.by_day:
        by_lead[day.days_before].append((day.issued_on.isoformat(), day.wape))
    traces = [charts.dotted(f"{lead} day{'s' * (lead > 1)} out", by_lead[lead]) for lead in sorted(by_lead)]
    a_day_apart = charts.DAY if len({day.issued_on for day in outcomes.by_day}) < 8 else None
    days = charts.axis("Day of issue", type="date", tickformat="%-d %b", dtick=a_day_apart)
    return charts.figure(traces, days, charts.axis("WAPE", ".1%"), showlegend=True)


def _correlation_figures(found: CorrelationReport) -> dict[str, charts.Figure]:
    lags = range(1, len(found.by_lag[0]) + 1)
    return {
        "c_j": charts.figure(
            [charts.line("Correlation", enumerate(found.by_lead))],
            charts.axis("Days before departure, j", autorange="reversed"),
            charts.axis("Correlation with the final", ".2f"),
        ),
        "c_k": charts.figure(
            [charts.heat_map(lags, charts.WEEKDAYS, found.by_lag, "Correlation")],
            charts.axis("Days earlier, k", dtick=1, ticks=""),
            charts.axis("Day of departure", autorange="reversed", showgrid=False, ticks=""),
            hovermode="closest",
        ),
    }
