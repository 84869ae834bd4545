"""Every kind of job, by the name in its settings."""

from typing import Any

from paxcast.jobs.context import JobKind

_ALL: list[JobKind[Any]] = []

KINDS = {kind.settings.model_fields["kind"].default: kind for kind in _ALL}
