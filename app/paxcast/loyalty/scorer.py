"""All that scoring needs besides a passenger's features. Who is high value is settled here, never by a posted batch."""

from dataclasses import dataclass
from datetime import date

import polars as pl
from sqlalchemy import Connection, select

from paxcast.loyalty import tables, training
from paxcast.loyalty.context import DATA_TOPICS, FeatureContext, latest_day
from paxcast.loyalty.schemas import Flagging, PassengerTraining
from paxcast.platform import clock
from paxcast.platform.errors import Conflict, Invalid
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind, ModelVersion
from paxcast.platform.store import costly, revisions
from paxcast.platform.store.database import Database
from paxcast.platform.store.memory import remember
from paxcast_models import codec
from paxcast_models.errors import Remedy, UnfitData
from paxcast_models.passenger.features import as_columns
from paxcast_models.passenger.labels import ValueRules
from paxcast_models.passenger.model import NOBODY, PassengerModel
from paxcast_models.progress import silent

TOPIC = "passenger scores"
_RESTS_ON = (*DATA_TOPICS, "calendar", "models")


@dataclass(frozen=True)
class Scorer:
    context: FeatureContext
    version_id: int
    model: PassengerModel
    rules: ValueRules
    run_id: int | None = None
    """The scoring run whose rows hold these very scores, if there is one."""
    asked_day: date | None = None
    """None for the usual day."""
    notes: tuple[str, ...] = ()

    def least_probability(self, flagging: Flagging, *, lapsing: bool = False) -> float:
        """The caller's threshold. Otherwise the model's, unless they ask a model that is of use for a number."""
        if flagging.threshold is not None:
            return flagging.threshold
        usual = self.model.lapse_threshold if lapsing else self.model.threshold
        return 0.0 if flagging.top and usual != NOBODY else usual

    def heading(self, threshold: float, *notes: str) -> dict[str, object]:
        """The fields of `schemas.Scored`."""
        day, all_notes = self.context.as_of, [*self.all_notes(), *notes]
        return {"as_of": day, "model_version": self.version_id, "threshold": threshold, "notes": all_notes}

    def all_notes(self) -> tuple[str, ...]:
        return (self.model.summary, *self.notes) if self.model.threshold == NOBODY else self.notes


def load(conn: Connection, as_of: date | None = None) -> Scorer:
    """As the scoring job left it, or else worked out now. For a day before the model's own, the model is refitted."""
    version = active_version(conn)
    if as_of and version.last_day <= as_of == latest_day(conn):
        as_of = None
    state = revisions.stamp(conn, *_RESTS_ON), clock.today()
    kept = remember(conn, "passenger scorer", (state, revisions.stamp(conn, TOPIC)), lambda: _kept(conn))
    if kept and not as_of:
        return kept
    return costly.result(conn, ("passenger scorer", as_of), state, lambda db: _work_out(db, as_of), past=bool(as_of))


def active_version(conn: Connection) -> ModelVersion:
    version = registry.active(conn, ModelKind.PASSENGERS)
    if version is None:
        raise Conflict("No passenger model is active.", Remedy("Train one", command="train passengers"))
    return version


def stamp(conn: Connection) -> str:
    """Text that changes whenever the usual day's scores would. It starts with the stamp of the `DATA_TOPICS`."""
    return f"{revisions.stamp(conn, *_RESTS_ON)} as_of={latest_day(conn)}"


def fit_rules(model: PassengerModel, everyone: pl.DataFrame) -> ValueRules:
    return ValueRules.fit(as_columns(everyone), model.settings) or model.rules


def _kept(conn: Connection) -> Scorer | None:
    run = conn.execute(select(tables.runs).filter_by(is_current=True, stamp=stamp(conn))).first()
    if run is None:
        return None
    version = active_version(conn)
    model, rules = registry.load(conn, version, PassengerModel), codec.decode(run.rules, ValueRules)
    return Scorer(FeatureContext.of(conn, None), version.id, model, rules, run.id)


def _work_out(db: Database, as_of: date | None) -> Scorer:
    with db.read() as conn:
        version, context = active_version(conn), FeatureContext.of(conn, as_of)
        model, everyone = registry.load(conn, version, PassengerModel), context.rfm(conn)
    notes: tuple[str, ...] = ()
    if as_of and as_of < version.last_day:
        model = _refit(db, version, as_of)
        notes = (f"Version {version.id} learned from data up to {version.last_day}, so it was refitted as of {as_of}.",)
    return Scorer(context, version.id, model, fit_rules(model, everyone), asked_day=as_of, notes=notes)


def _refit(db: Database, version: ModelVersion, as_of: date) -> PassengerModel:
    try:
        with db.read() as conn:
            data = training.gather(conn, PassengerTraining(**version.settings | {"as_of": as_of}), silent)
        return training.fit(data, silent)[0]
    except UnfitData as error:
        raise Invalid(
            f"Version {version.id} learned from data up to {version.last_day}, so its scores as of {as_of} would have "
            f"hindsight, and it cannot be refitted for that day. {error.message}",
            Remedy("Ask for a later day, or train as of this one with a shorter window"),
            field="as_of",
        ) from None
