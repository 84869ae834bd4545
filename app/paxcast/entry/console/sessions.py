"""Sessions: a random token in the browser stands for a key, which is checked again at every request."""

import hmac
import secrets
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, and_, delete, insert, select

from paxcast.entry.console.tables import console_sessions
from paxcast.platform import clock
from paxcast.platform.auth import keys
from paxcast.platform.errors import Unauthorized
from paxcast.platform.store.database import Database

SESSION_LIFE = timedelta(hours=12)
TICKET_LIFE = timedelta(minutes=10)


def start(db: Database, key_digest: str) -> str:
    """The token of a new session."""
    with db.write() as conn:
        return _issue(conn, key_digest, is_ticket=False)


def key_digest_of(db: Database, token: str) -> str:
    with db.read() as conn:
        masked = conn.scalar(select(console_sessions.c.masked_key).where(_live(token, is_ticket=False)))
    if masked is None:
        raise Unauthorized("Sign in first.")
    return _mask(token, masked)


def end(db: Database, token: str) -> None:
    with db.write() as conn:
        conn.execute(delete(console_sessions).filter_by(digest=keys.digest(token)))


def sign_in_path(db: Database, key: str) -> str:
    """A path that signs a browser in with `key`, once, and only for `TICKET_LIFE`."""
    with db.write() as conn:
        return f"/console/enter?ticket={_issue(conn, keys.digest(key), is_ticket=True)}"


def redeem(db: Database, ticket: str) -> str:
    """Spend a ticket on a session, and return the session's token."""
    spent = delete(console_sessions).where(_live(ticket, is_ticket=True)).returning(console_sessions.c.masked_key)
    with db.write() as conn:
        if (masked := conn.scalar(spent)) is None:
            raise Unauthorized("This sign-in link has been used or has expired. Sign in with a key.")
        return _issue(conn, _mask(ticket, masked), is_ticket=False)


def form_token(token: str) -> str:
    """What a session's forms carry. Another site can make a browser send the cookie, but cannot work this out."""
    return _derive(token, "forms")


def _issue(conn: Connection, key_digest: str, is_ticket: bool) -> str:
    token, now = secrets.token_urlsafe(32), clock.now()
    conn.execute(delete(console_sessions).where(console_sessions.c.expires_at <= now))
    conn.execute(
        insert(console_sessions).values(
            digest=keys.digest(token),
            masked_key=_mask(token, key_digest),
            is_ticket=is_ticket,
            expires_at=now + (TICKET_LIFE if is_ticket else SESSION_LIFE),
        )
    )
    return token


def _live(token: str, is_ticket: bool) -> ColumnElement[bool]:
    row = console_sessions.c
    return and_(row.digest == keys.digest(token), row.is_ticket == is_ticket, row.expires_at > clock.now())


def _mask(token: str, digest: str) -> str:
    """Mask a digest with the token, or unmask it. An admin key may be guessable, so no plain hash is kept."""
    return f"{int(digest, 16) ^ int(_derive(token, 'veil'), 16):064x}"


def _derive(token: str, purpose: str) -> str:
    return hmac.new(token.encode(), purpose.encode(), "sha256").hexdigest()
