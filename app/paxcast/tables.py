"""Every table, for migrations and for copying a store."""

from paxcast.auth import tables as auth
from paxcast.calendars import tables as calendars
from paxcast.jobs import tables as jobs
from paxcast.registry import tables as registry
from paxcast.sales import tables as sales
from paxcast.store import tables as store
from paxcast.store.schema import metadata
from paxcast.trips import tables as trips

__all__ = ["auth", "calendars", "jobs", "metadata", "registry", "sales", "store", "trips"]
