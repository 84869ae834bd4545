"""Training a passenger model: fit on earlier rows and judge on later ones, then fit on all and calibrate."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from paxcast_models.calendar import Calendar
from paxcast_models.passenger.blend import PRIOR_WEIGHTS, Blend, Member, choose_weights
from paxcast_models.passenger.boosting import Boosting
from paxcast_models.passenger.calibration import Calibration, best_threshold
from paxcast_models.passenger.columns import ATTRIBUTES
from paxcast_models.passenger.examples import Examples, LabelledRows
from paxcast_models.passenger.inputs import NAMES, Tier
from paxcast_models.passenger.logistic import Logistic
from paxcast_models.passenger.model import Classifier, PassengerModel
from paxcast_models.passenger.network import Convergence, StartingWeights
from paxcast_models.passenger.reasons import Reasons
from paxcast_models.passenger.report import MemberAccuracy, Quality, Report, TierReport, class_profiles, correlations
from paxcast_models.passenger.settings import Settings
from paxcast_models.progress import Progress, silent, stage

MOST_PASSENGERS = 100_000

_STAGES: dict[Tier, tuple[float, float]] = {"rfm": (0.2, 0.25), "attributes": (0.25, 0.4), "history": (0.4, 1)}


def sample_passengers(batches: Iterable[pl.DataFrame], most: int = MOST_PASSENGERS) -> pl.DataFrame:
    """The trips of at most `most` passengers, chosen by a hash of their ids, from at least one batch of trips."""
    kept: list[pl.DataFrame] = []
    draw = pl.col("passenger_id").hash()
    for batch in batches:
        kept = [pl.concat([*kept, batch]).filter(draw <= draw.unique().bottom_k(most).max())]
    return kept[0]


def train(
    trips: pl.DataFrame, as_of: date, settings: Settings, calendar: Calendar, progress: Progress = silent
) -> tuple[PassengerModel, Report]:
    """Learn from the trips up to `as_of`. Raises `UnfitData` if they are too few or too short."""
    with threadpool_limits(1):  # a sum's last bit must not depend on the number of cores
        examples = Examples.gather(trips, as_of, settings, calendar, stage(progress, 0, 0.2))
        names = {tier: usable_inputs(examples.training, tier) for tier in _STAGES}
        fits = {
            tier: _fit(examples, names[tier], _members(settings, tier), settings, stage(progress, *share))
            for tier, share in _STAGES.items()
            if tier != "attributes" or names[tier] != names["rfm"]
        }
        floor = _fit(examples, names["rfm"], ["rank-by-value"], settings, silent).report.members[0]

    best, validation, latest = fits["history"], examples.validation, examples.cutoffs[0]
    threshold = best_threshold(best.probability, validation.rises)
    classifiers = {tier: fit.classifier for tier, fit in fits.items()}
    model = PassengerModel(settings, as_of, examples.standard, examples.lifetime, classifiers, threshold)
    return model, Report(
        validation="forward" if examples.forward else "held-out passengers",
        cutoffs=[(cutoff.day, cutoff.window_days) for cutoff in examples.cutoffs],
        training_rows=len(examples.training),
        validation_rows=len(validation),
        base_rate=float(validation.rises.mean()),
        quality=Quality.measure(best.probability, validation.rises, threshold),
        members=best.report.members,
        floor=replace(floor, weight=0.0),
        tiers={tier: fit.report for tier, fit in fits.items()},
        classes=class_profiles(latest),
        correlations=correlations(latest),
        convergence=best.convergence,
    )


def usable_inputs(rows: LabelledRows, tier: Tier) -> tuple[str, ...]:
    """The tier's inputs, less the attributes that are unknown or the same for everyone."""

    def varies(values: NDArray[np.float64]) -> bool:
        return bool(np.fmax.reduce(values) > np.fmin.reduce(values))

    return tuple(name for name in NAMES[tier] if name not in ATTRIBUTES or varies(rows.inputs[name]))


def _members(settings: Settings, tier: Tier) -> list[str]:
    """BG/NBD needs a history, and without one `auto` gains too little from the networks to wait for them."""
    if tier != "history" and settings.method in ("auto", "bg-nbd"):
        return ["logistic", "boosting"]
    return list(PRIOR_WEIGHTS) if settings.method == "auto" else [settings.method]


@dataclass(frozen=True)
class _Fit:
    classifier: Classifier
    probability: NDArray[np.float64]
    """Of the validation rows, from members that never saw them."""
    report: TierReport
    convergence: Convergence | None


def _fit(
    examples: Examples, names: tuple[str, ...], members: list[str], settings: Settings, progress: Progress
) -> _Fit:
    learners: dict[str, Callable[[LabelledRows], Member]] = {
        "rank-by-value": lambda rows: Logistic.fit(rows.inputs, rows.rises, ("value",)),
        "bg-nbd": lambda rows: Logistic.fit(rows.inputs, rows.rises, ("chance",)),
        "logistic": lambda rows: Logistic.fit(rows.inputs, rows.rises, names),
        "boosting": lambda rows: Boosting.fit(rows.inputs, rows.rises, names, settings.seed),
    }
    start = None
    if members[-1] not in learners:
        network = replace(settings, method="rbm-gasa-bpnn") if settings.method == "auto" else settings
        start = StartingWeights.search(examples.training, names, network, stage(progress, 0, 0.8))
        learners[members[-1]] = start.train

    def learn(member: str, rows: LabelledRows, share: float) -> Member:
        progress(share, f"Training {member}")
        return learners[member](rows)

    validation, latest = examples.validation, examples.cutoffs[0].rows
    log_odds = {member: learn(member, examples.training, 0.8).log_odds(validation.inputs) for member in members}
    weights = choose_weights(log_odds, validation.rises, examples.forward)
    blended = np.sum([weights[member] * log_odds[member] for member in members], axis=0)

    def accuracy_of(member: str) -> MemberAccuracy:
        quality = Quality.measure(log_odds[member], validation.rises, 0)
        return MemberAccuracy(member, weights[member], quality.roc_auc, quality.pr_auc, quality.deciles[0].lift)

    blend = Blend({member: learn(member, examples.everything, 0.9) for member in members}, weights)
    final, used = blend.log_odds(latest.inputs), {name for member in blend.members.values() for name in member.names}
    summaries = used & {"value", "chance"}  # each stands for all of the inputs that it is made from
    traits = tuple(name for name in names if name in used or (summaries and name not in ATTRIBUTES))
    reasons = Reasons.fit(latest.inputs, traits, final)
    roc_auc = Quality.measure(blended, validation.rises, 0).roc_auc
    return _Fit(
        Classifier(blend, Calibration.fit(final, latest.rises), reasons),
        Calibration.fit(blended, validation.rises)(blended),
        TierReport(
            [name for name in names if name in used], list(map(accuracy_of, members)), roc_auc, reasons.fidelity
        ),
        start.convergence if start else None,
    )
