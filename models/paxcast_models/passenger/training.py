"""Training a passenger model: fit on earlier rows and validate on later ones, then fit on all and calibrate."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from paxcast_models.passenger.blend import PRIOR_WEIGHTS, Blend, Member, choose_weights
from paxcast_models.passenger.boosting import Boosting
from paxcast_models.passenger.calibration import Calibration, best_threshold
from paxcast_models.passenger.columns import ATTRIBUTES, PAPER_ATTRIBUTES
from paxcast_models.passenger.examples import MIN_PER_CLASS, Examples, Flags, LabelledRows
from paxcast_models.passenger.features import Columns, take
from paxcast_models.passenger.inputs import NAMES, Tier
from paxcast_models.passenger.logistic import Logistic
from paxcast_models.passenger.model import NOBODY, Classifier, Outcome, PassengerModel
from paxcast_models.passenger.network import Convergence, Network, StartingWeights
from paxcast_models.passenger.quality import Baseline, Quality, roc_auc
from paxcast_models.passenger.reasons import LAPSING, RISING, Reasons, Wording
from paxcast_models.passenger.report import MemberAccuracy, Report, TierReport, class_profiles, correlations, summary
from paxcast_models.passenger.settings import Settings
from paxcast_models.passenger.sources import Source
from paxcast_models.passenger.spend import SpendModel
from paxcast_models.progress import Progress, silent, stage

_EXPLAINED_ROWS = 20_000
_STAGES: dict[Tier, tuple[float, float]] = {"rfm": (0.2, 0.25), "attributes": (0.25, 0.4), "history": (0.4, 1)}


def train(source: Source, settings: Settings, progress: Progress = silent) -> tuple[PassengerModel, Report]:
    """Learn from what was known on the source's `as_of`. Raises `UnfitData` if that is too little."""
    with threadpool_limits(1):  # a sum's last bit must not depend on the number of cores
        examples = Examples.gather(source, settings, stage(progress, 0, 0.2))
        tiers = _tiers(examples)
        fits = {
            tier: _fit(examples, tier, _members(settings, tier, tiers[-1]), settings, stage(progress, *_STAGES[tier]))
            for tier in tiers
        }
        best, validation, latest = fits[tiers[-1]], examples.validation, examples.cutoffs[0]
        spend_error_ratio = _spend_error_ratio(examples, NAMES[tiers[-1]], settings.seed)

    low, high = validation.low(), validation.take(validation.high)
    log_odds = best.log_odds[~validation.high]
    rising, lapsing = _quality(log_odds, low.high_later), None
    if high.rarer_class() >= MIN_PER_CLASS:
        lapsing = _quality(-best.log_odds[validation.high], ~high.high_later)
    baselines = [Baseline.measure(name, low.inputs[name], log_odds, low.high_later) for name in ("spend", "value")]
    report = Report(
        summary=summary(rising, baselines[0]),
        validation="forward" if examples.forward else "held-out passengers",
        cutoffs=[(cutoff.period.start, cutoff.period.window_days) for cutoff in examples.cutoffs],
        training_rows=len(examples.training),
        validation_rows=len(low),
        base_rate=float(low.high_later.mean()),
        quality=rising,
        lapsing=lapsing,
        spend_error_ratio=spend_error_ratio,
        members=best.report.members,
        baselines=baselines,
        floor=MemberAccuracy.measure("rank-by-value", 0.0, low.inputs["value"], low.high_later),
        tiers={tier: fit.report for tier, fit in fits.items()},
        classes=class_profiles(latest),
        correlations=correlations(latest),
        convergence=best.convergence,
    )
    classifiers = {tier: fit.classifier for tier, fit in fits.items()}
    thresholds = _threshold(rising), _threshold(lapsing)
    model = PassengerModel(
        settings, source.as_of, examples.rules, examples.lifetime, classifiers, *thresholds, report.summary
    )
    return model, report


def network_learner(
    rows: LabelledRows, tier: Tier, settings: Settings, progress: Progress
) -> tuple[Callable[[LabelledRows], Network], Convergence]:
    """Search `rows` for starting weights, and give the function that trains a network from them on any rows.

    The paper's network sees only the low-value passengers, and only its twelve attributes.
    """
    literal = settings.preset == "paper"

    def seen(rows: LabelledRows) -> tuple[Columns, Flags]:
        rows = rows.low() if literal else rows
        return rows.inputs, rows.high_later

    usable = rows.varying(NAMES[tier])
    names = tuple(name for name in usable if name in PAPER_ATTRIBUTES or not literal) or ("trips",)
    start = StartingWeights.search(*seen(rows), names, settings, progress)
    return lambda rows: start.train(*seen(rows)), start.convergence


def _tiers(examples: Examples) -> list[Tier]:
    """Those that add something to the one before, poorest first."""
    names = {tier: examples.training.varying(NAMES[tier]) for tier in NAMES if examples.lifetime or tier != "history"}
    return ["rfm", *(tier for before, tier in pairwise(names) if names[tier] != names[before])]


def _members(settings: Settings, tier: Tier, richest: Tier) -> list[str]:
    """BG/NBD needs a history, and `auto` gains too little from a network to wait for one in every tier."""
    if settings.method == "auto":
        wanted = {"bg-nbd": tier == "history", "rbm-gasa-bpnn": tier == richest}
        return [name for name in PRIOR_WEIGHTS if wanted.get(name, True)]
    return ["logistic", "boosting"] if settings.method == "bg-nbd" and tier != "history" else [settings.method]


@dataclass(frozen=True)
class _Fit:
    classifier: Classifier
    log_odds: NDArray[np.float64]
    """Of the validation rows, from members that never saw them."""
    report: TierReport
    convergence: Convergence | None


def _fit(examples: Examples, tier: Tier, members: list[str], settings: Settings, progress: Progress) -> _Fit:
    names, everything = NAMES[tier], examples.everything
    learners: dict[str, Callable[[LabelledRows], Member]] = {
        "rank-by-value": lambda rows: Logistic.fit(rows.inputs, rows.high_later, ("value",)),
        "bg-nbd": lambda rows: Logistic.fit(rows.inputs, rows.high_later, ("chance",)),
        "logistic": lambda rows: Logistic.fit(rows.inputs, rows.high_later, rows.varying(names)),
        "boosting": lambda rows: Boosting.fit(rows.inputs, rows.high_later, rows.varying(names), settings.seed),
    }
    convergence = None
    if members[-1] not in learners:
        network = replace(settings, method="rbm-gasa-bpnn") if settings.method == "auto" else settings
        learners[members[-1]], convergence = network_learner(examples.training, tier, network, stage(progress, 0, 0.7))

    def learn(member: str, rows: LabelledRows, share: float) -> Member:
        progress(share, f"Training {member}")
        return learners[member](rows)

    validation, latest = examples.validation, examples.cutoffs[0].rows
    each = {member: learn(member, examples.training, 0.7).log_odds(validation.inputs) for member in members}
    weights = choose_weights(each, validation.high_later, examples.forward)
    held_out = np.sum([weights[member] * each[member] for member in members], axis=0)

    blend = Blend({member: learn(member, everything, 0.85) for member in members}, weights)
    final, used = blend.log_odds(latest.inputs), {name for member in blend.members.values() for name in member.names}
    summaries = used & {"value", "chance"}  # each stands for all of the inputs that it is made from
    traits = tuple(name for name in latest.varying(names) if name in used or (summaries and name not in ATTRIBUTES))

    def outcome(high: bool, wording: Wording) -> Outcome:
        """Slopes come from rows that the members never saw, the level from the latest window, and the
        reasons from today's passengers, with whom a prospect is compared.
        """
        sign, tested, recent = -1 if high else 1, _segment(validation, high), _segment(latest, high)
        calibration = Calibration.fit(sign * held_out[tested], validation.high_later[tested] != high)
        calibration = calibration.centred(sign * final[recent], latest.high_later[recent] != high)
        members = np.flatnonzero(examples.high_today == high)
        today = take(examples.today, members[:: len(members) // _EXPLAINED_ROWS + 1] if len(members) else slice(None))
        return Outcome(calibration, Reasons.fit(today, traits, sign * blend.log_odds(today), wording))

    spend = SpendModel.fit(everything.inputs, everything.next_spend, everything.varying(names), settings.seed)
    classifier = Classifier(blend, outcome(False, RISING), outcome(True, LAPSING), spend)
    low, rises = ~validation.high, validation.low().high_later
    report = TierReport(
        [name for name in names if name in used],
        [MemberAccuracy.measure(member, weights[member], each[member][low], rises) for member in members],
        roc_auc(held_out[low], rises),
        classifier.rising.reasons.fidelity,
    )
    return _Fit(classifier, held_out, report, convergence)


def _segment(rows: LabelledRows, high: bool) -> Flags:
    """The rows of the high or of the low, or everybody's if those all fared alike."""
    members: Flags = rows.high == high
    return members if rows.take(members).rarer_class() else np.ones(len(rows), bool)


def _quality(log_odds: NDArray[np.float64], labels: Flags) -> Quality:
    probability = Calibration.fit(log_odds, labels)(log_odds)
    return Quality.measure(probability, labels, best_threshold(probability, labels))


def _threshold(quality: Quality | None) -> float:
    return quality.at_base_rate.threshold if quality and quality.beats_chance() else NOBODY


def _spend_error_ratio(examples: Examples, names: tuple[str, ...], seed: int) -> float | None:
    training, validation = examples.training, examples.validation
    model = SpendModel.fit(training.inputs, training.next_spend, training.varying(names), seed)
    forecasts = model.predict(validation.inputs), validation.inputs["last_spend"]
    error, naive_error = (float(np.abs(forecast - validation.next_spend).sum()) for forecast in forecasts)
    return error / naive_error if naive_error else None
