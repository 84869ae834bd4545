"""Keys and audit entries, as users see them."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, Field

from paxcast.platform.schemas import Name, Strict


class Role(StrEnum):
    """Each role may do all that the ones before it may."""

    READ = "read"
    WRITE = "write"
    ADMIN = "admin"

    def covers(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


class KeyRequest(Strict):
    name: Name = Field(examples=["nightly feed"])
    role: Role = Role.READ
    expires_in_days: int | None = Field(None, ge=1, le=3650, examples=[90])


class Key(BaseModel):
    id: int
    name: str
    role: Role
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class NewKey(Key):
    key: str = Field(description="Shown only now: Paxcast keeps just its hash.")


class AuditEntry(BaseModel):
    id: int
    at: datetime
    actor: str
    action: str
    details: dict[str, Any]
