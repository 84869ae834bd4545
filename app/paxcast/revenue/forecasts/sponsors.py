"""Naming the series whose history a new one borrows."""

from sqlalchemy import Connection, delete, insert, select

from paxcast.data.sales import series
from paxcast.data.sales.schemas import SeriesFilter
from paxcast.platform import audit
from paxcast.platform.errors import Invalid, NotFound
from paxcast.platform.store import revisions
from paxcast.revenue.forecasts.schemas import Sponsorship, StoredSponsorship
from paxcast.revenue.forecasts.tables import lenders


def list_sponsorships(conn: Connection) -> list[StoredSponsorship]:
    pairs = conn.execute(select(lenders).order_by(lenders.c.series_id)).all()
    found = series.find(conn, ids={series_id for pair in pairs for series_id in pair})
    names = {row["series_id"]: row for row in found.iter_rows(named=True)}
    return [StoredSponsorship(series=names[borrower], lender=names[lender]) for borrower, lender in pairs]


def put(conn: Connection, sponsorship: Sponsorship) -> list[StoredSponsorship]:
    """Name a series' lender, or none. Gives all sponsorships."""
    revisions.bump(conn, "lenders")
    borrower, lender = (
        _only(conn, sponsorship.series, "series"),
        sponsorship.lender and _only(conn, sponsorship.lender, "lender"),
    )
    if borrower == lender:
        raise Invalid("A series cannot borrow from itself.")
    conn.execute(delete(lenders).filter_by(series_id=borrower))
    if lender:
        conn.execute(insert(lenders).values(series_id=borrower, lender_id=lender))
    audit.record(conn, "lender named", series_id=borrower, lender_id=lender)
    return list_sponsorships(conn)


def _only(conn: Connection, wanted: SeriesFilter, role: str) -> int:
    ids = series.find(conn, wanted)["series_id"]
    if ids.is_empty():
        raise NotFound(f"There is no such {role}. Import its sales first.")
    if len(ids) > 1:
        raise Invalid(f"{len(ids)} series match the {role}. Give its service, origin, destination and cabin.")
    return int(ids[0])
