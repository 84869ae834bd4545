"""The paper's experiments (section 3.3): five methods compared, and a sweep of hidden units and learning rate."""

from dataclasses import replace
from itertools import product

import polars as pl
from joblib import Parallel, delayed
from scipy.special import expit
from threadpoolctl import threadpool_limits

from paxcast_models.passenger.examples import Examples, LabelledRows
from paxcast_models.passenger.inputs import Tier
from paxcast_models.passenger.quality import Accuracy, Quality
from paxcast_models.passenger.settings import PAPER_METHODS, Settings
from paxcast_models.passenger.sources import Source
from paxcast_models.passenger.training import network_learner
from paxcast_models.progress import Progress, silent, stage

HIDDEN_UNITS = range(5, 56, 5)
LEARNING_RATES = (0.15, 0.25, 0.35, 0.45)
MEASURES = ("precision", "recall", "f1", "roc_auc", "precision_at_base_rate")
"""The first three weight both classes equally, as the paper's test set does."""


def run_experiments(
    source: Source, settings: Settings, seeds: int, progress: Progress = silent
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The comparison over `seeds` seeds, and the sweep of `settings.method`: a row per run, with the `MEASURES`.

    Every run has the same training rows and the same test rows, which no search sees.
    """
    examples = Examples.gather(source, settings, stage(progress, 0, 0.02))
    tier: Tier = "history" if examples.lifetime else "attributes"
    compared = [
        replace(settings, method=method, seed=settings.seed + n) for method in PAPER_METHODS for n in range(seeds)
    ]
    swept = [replace(settings, hidden_units=n, learning_rate=rate) for n, rate in product(HIDDEN_UNITS, LEARNING_RATES)]
    runs, rows = [*compared, *swept], []
    for row in Parallel(-1, return_as="generator")(
        delayed(_run)(examples.training, examples.validation.low(), tier, run) for run in runs
    ):
        rows.append(row)
        progress(len(rows) / len(runs), f"Trained {len(rows)} of {len(runs)} networks")
    return pl.DataFrame(rows[: len(compared)]), pl.DataFrame(rows[len(compared) :])


def _run(training: LabelledRows, test: LabelledRows, tier: Tier, settings: Settings) -> dict[str, object]:
    with threadpool_limits(1):
        network = network_learner(training, tier, settings, silent)[0](training)
    # Above a half where "rises" is the larger output.
    balanced = expit(network.log_odds(test.inputs) - network.base_log_odds)
    quality, accuracy = (
        Quality.measure(balanced, test.high_later, 0.5),
        Accuracy.at(0.5, balanced, test.high_later, balanced=True),
    )
    figures = accuracy.precision, accuracy.recall, accuracy.f1, quality.roc_auc, quality.at_base_rate.precision
    varied = {name: getattr(settings, name) for name in ("method", "hidden_units", "learning_rate", "seed")}
    return varied | {name: round(figure, 4) for name, figure in zip(MEASURES, figures, strict=True)}
