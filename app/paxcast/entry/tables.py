"""Every table, for migrations and for copying a store."""

from paxcast.data import tables as changes
from paxcast.data.calendars import tables as calendars
from paxcast.data.features import tables as features
from paxcast.data.sales import tables as sales
from paxcast.data.timetable import tables as timetable
from paxcast.data.trips import tables as trips
from paxcast.entry.console import tables as console
from paxcast.files.imports import tables as imports
from paxcast.loyalty import tables as passengers
from paxcast.loyalty.campaigns import tables as campaigns
from paxcast.platform.auth import tables as auth
from paxcast.platform.jobs import tables as jobs
from paxcast.platform.registry import tables as registry
from paxcast.platform.store import tables as store
from paxcast.platform.store.schema import metadata
from paxcast.revenue.alerts import tables as alerts
from paxcast.revenue.forecasts import tables as forecasts
from paxcast.revenue.forecasts.issued import tables as issued
from paxcast.revenue.forecasts.overrides import tables as overrides
from paxcast.revenue.limits import tables as limits

__all__ = [
    "alerts",
    "auth",
    "calendars",
    "campaigns",
    "changes",
    "console",
    "features",
    "forecasts",
    "imports",
    "issued",
    "jobs",
    "limits",
    "metadata",
    "overrides",
    "passengers",
    "registry",
    "sales",
    "store",
    "timetable",
    "trips",
]
