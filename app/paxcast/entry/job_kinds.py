"""Every kind of job, by the name in its settings."""

from typing import Any

from paxcast.entry.model_versions import refit
from paxcast.files.imports.job import IMPORT
from paxcast.loyalty import scoring as passenger_scoring
from paxcast.loyalty import training as passenger_training
from paxcast.platform.jobs.context import JobKind
from paxcast.revenue.alerts import detection as alerts
from paxcast.revenue.forecasts.backtests import BACKTEST
from paxcast.revenue.forecasts.issued import service as issued
from paxcast.revenue.forecasts.service import REFRESH
from paxcast.revenue.forecasts.training import TRAINING
from paxcast.revenue.limits import service as limits

_ALL: list[JobKind[Any]] = [
    IMPORT,
    refit.JOB,
    TRAINING,
    REFRESH,
    limits.REFRESH,
    BACKTEST,
    alerts.JOB,
    issued.JOB,
    passenger_training.JOB,
    passenger_scoring.JOB,
]

KINDS = {kind.name: kind for kind in _ALL}
