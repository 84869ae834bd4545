"""Every kind of job, by the name in its settings."""

from typing import Any

from paxcast.alerts import detection as alerts
from paxcast.forecasts.backtests import BACKTEST
from paxcast.forecasts.table import REFRESH
from paxcast.forecasts.training import TRAINING
from paxcast.imports.job import IMPORT
from paxcast.issued import service as issued
from paxcast.jobs.context import JobKind
from paxcast.passengers import scoring as passenger_scoring
from paxcast.passengers import training as passenger_training

_ALL: list[JobKind[Any]] = [
    IMPORT,
    TRAINING,
    REFRESH,
    BACKTEST,
    alerts.JOB,
    issued.JOB,
    passenger_training.JOB,
    passenger_scoring.JOB,
]

KINDS = {kind.settings.model_fields["kind"].default: kind for kind in _ALL}
