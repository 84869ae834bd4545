"""Revenue management for airlines and railways: forecasts, booking limits and passenger scores.

The functions here work on pandas or polars frames, with no database. They load when they are first used, so that the
command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from paxcast.entry.frames import backtest, classify, forecast
    from paxcast_models.control import bid_prices
    from paxcast_models.errors import PaxcastError
    from paxcast_models.passenger.estimator import RbmGasaBpnnClassifier

__all__ = ["PaxcastError", "RbmGasaBpnnClassifier", "backtest", "bid_prices", "classify", "forecast"]

_HOMES = {
    "PaxcastError": "paxcast_models.errors",
    "RbmGasaBpnnClassifier": "paxcast_models.passenger.estimator",
    "backtest": "paxcast.entry.frames",
    "bid_prices": "paxcast_models.control",
    "classify": "paxcast.entry.frames",
    "forecast": "paxcast.entry.frames",
}

if not TYPE_CHECKING:  # a type checker would take every misspelt name for one of these

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'paxcast' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
