"""The jobs that nobody asks for: scheduled retraining, and refreshing what new data has outdated."""

from paxcast.platform import audit, clock
from paxcast.platform.jobs import schedules, service
from paxcast.platform.jobs.context import Kinds
from paxcast.platform.store import revisions
from paxcast.platform.store.database import Database


class Upkeep:
    def __init__(self, kinds: Kinds) -> None:
        self._kinds = kinds
        self._last_state: object = None
        self._checked: dict[str, object] = {}  # the state in which each kind was last considered

    def queue_due(self, db: Database) -> None:
        """Queue what is due. A burst of imports is left to finish first, and a job that failed is not repeated."""
        audit.actor.set("worker")
        kinds = self._kinds
        with db.read() as conn:
            state = dict(revisions.current(conn)), clock.today()
            quiet, self._last_state = state == self._last_state, state
            busy = {job.kind for job in service.unfinished(conn)}
            unchecked = [name for name in kinds.keys() - busy if quiet and self._checked.get(name) != state]
            due = [kinds[name].settings() for name in unchecked if (is_due := kinds[name].is_due) and is_due(conn)]
        with db.write() as conn:
            due += [kinds[plan.kind].settings.model_validate(plan.settings) for plan in schedules.claim_due(conn)]
            for settings in due:
                service.submit(conn, settings)
        self._checked |= dict.fromkeys(unchecked, state)
