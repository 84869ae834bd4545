"""Every table, for migrations and for copying a store."""

from paxcast.alerts import tables as alerts
from paxcast.auth import tables as auth
from paxcast.calendars import tables as calendars
from paxcast.console import tables as console
from paxcast.forecasts import tables as forecasts
from paxcast.imports import tables as imports
from paxcast.issued import tables as issued
from paxcast.jobs import tables as jobs
from paxcast.overrides import tables as overrides
from paxcast.registry import tables as registry
from paxcast.sales import tables as sales
from paxcast.store import tables as store
from paxcast.store.schema import metadata
from paxcast.trips import tables as trips

__all__ = [
    "alerts",
    "auth",
    "calendars",
    "console",
    "forecasts",
    "imports",
    "issued",
    "jobs",
    "metadata",
    "overrides",
    "registry",
    "sales",
    "store",
    "trips",
]
