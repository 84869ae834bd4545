"""Naming the series whose history a new one borrows."""

from sqlalchemy import Connection, delete, insert, select

from paxcast.data.sales import series
from paxcast.platform import audit, clock
from paxcast.platform.errors import Invalid
from paxcast.platform.store import revisions
from paxcast.revenue.forecasts import markets
from paxcast.revenue.forecasts.schemas import Sponsorship, StoredSponsorship
from paxcast.revenue.forecasts.tables import sponsors


def list_sponsorships(conn: Connection) -> list[StoredSponsorship]:
    pairs = conn.execute(select(sponsors).order_by(sponsors.c.series_id)).all()
    found = series.find(conn, ids={series_id for pair in pairs for series_id in pair})
    names = {row["series_id"]: row for row in found.iter_rows(named=True)}
    return [StoredSponsorship(series=names[borrower], lender=names[sponsor]) for borrower, sponsor in pairs]


def put(conn: Connection, sponsorship: Sponsorship) -> list[StoredSponsorship]:
    """Name a series' sponsor, or none. Gives all sponsorships."""
    revisions.bump(conn, "sponsors")
    roster = markets.roster(conn, clock.today())
    borrower, sponsor = roster.only(sponsorship.series), sponsorship.lender and roster.only(sponsorship.lender)
    if borrower == sponsor:
        raise Invalid("A series cannot borrow from itself.")
    conn.execute(delete(sponsors).filter_by(series_id=borrower))
    if sponsor:
        conn.execute(insert(sponsors).values(series_id=borrower, sponsor_id=sponsor))
    audit.record(conn, "lender named", series_id=borrower, lender_id=sponsor)
    return list_sponsorships(conn)
