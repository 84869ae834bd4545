"""Deciding who is calling, and whether they may."""

import hmac
import time
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool

from paxcast.platform import audit
from paxcast.platform.auth import keys
from paxcast.platform.auth.schemas import Role
from paxcast.platform.errors import Forbidden, Unauthorized
from paxcast.platform.store.database import Database


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role


class Gate:
    """The configured admin key is never stored, so changing the setting retires the old one."""

    def __init__(self, db: Database, admin_key: str | None) -> None:
        self._db = db
        self._admin_digest = keys.digest(admin_key) if admin_key else ""
        self._cache: dict[str, tuple[float, Caller]] = {}

    async def admit(self, key_digest: str, role: Role) -> Caller:
        """Check the key with this digest against `role`, and credit the request's actions to it."""
        caller = await self._identify(key_digest)
        if not caller.role.covers(role):
            raise Forbidden(f"This needs a key with the {role} role; yours has {caller.role}.")
        audit.actor.set(caller.name)
        return caller

    async def _identify(self, key_digest: str) -> Caller:
        if self._admin_digest and hmac.compare_digest(key_digest, self._admin_digest):
            return Caller("configured admin key", Role.ADMIN)
        now, cached = time.monotonic(), self._cache.get(key_digest)
        if cached is None or cached[0] <= now:
            cached = self._cache[key_digest] = (
                now + keys.CACHE_SECONDS,
                await run_in_threadpool(self._look_up, key_digest),
            )
        return cached[1]

    def _look_up(self, key_digest: str) -> Caller:
        with self._db.read() as conn:
            key = keys.find_valid(conn, key_digest)
        if key is None:
            raise Unauthorized("The key is unknown, revoked or expired.")
        return Caller(f"{key.name} (key {key.id})", key.role)
