"""The paper's experiments on the stored trips, as tables and plots."""

from pathlib import Path

import numpy as np
import polars as pl

from paxcast.files.exports import files
from paxcast.loyalty import training
from paxcast.loyalty.schemas import PassengerTraining
from paxcast.platform.errors import Invalid
from paxcast.platform.store.database import Database
from paxcast_models.passenger.experiments import MEASURES, run_experiments
from paxcast_models.passenger.settings import PAPER_METHODS
from paxcast_models.progress import Progress

_COLOURS = ("#1f77b4", "#c55a00", "#2a7f2a", "#b02a2a")
_PLOTTED = {"precision": "Precision", "recall": "Recall", "f1": "F1", "roc_auc": "ROC-AUC"}


def write(db: Database, asked: PassengerTraining, seeds: int, folder: Path, progress: Progress) -> str:
    """Write comparison.csv, sweep.csv and plots.html, and return the gist as text. No model is saved."""
    if asked.method not in PAPER_METHODS:
        raise Invalid(f"The experiments take one of the paper's methods: {', '.join(PAPER_METHODS)}.")
    folder.mkdir(parents=True, exist_ok=True)
    with db.read() as conn:
        given = training.gather(conn, asked, progress)
    comparison, sweep = run_experiments(given.source, given.settings, seeds, progress)
    files.write(comparison, folder / "comparison.csv")
    files.write(sweep, folder / "sweep.csv")
    title = f"The paper's experiments as of {given.source.as_of}, on test rows with both classes weighted equally"
    (folder / "plots.html").write_text(_plots(title, comparison, sweep), encoding="utf-8")
    return _gist(comparison, sweep)


def _gist(comparison: pl.DataFrame, sweep: pl.DataFrame) -> str:
    lines = [f"{'mean ± deviation':<18}" + "".join(f"{name:<16}" for name in MEASURES)]
    for (method,), runs in comparison.group_by("method", maintain_order=True):
        figures = (runs.select(pl.mean(name), deviation=pl.std(name).fill_null(0)).row(0) for name in MEASURES)
        lines.append(f"{method:<18}" + "".join(f"{mean:.3f} ± {deviation:.3f}   " for mean, deviation in figures))
    ranked = sweep.sort("f1", maintain_order=True)
    worst, best = ranked.row(0, named=True), ranked.row(-1, named=True)
    lines.append(
        f"\nIn the sweep F1 runs from {worst['f1']:.3f} to {best['f1']:.3f}, which {best['hidden_units']} hidden units "
        f"reach at a rate of {best['learning_rate']}. Flagging everyone scores 0.667."
    )
    return "\n".join(line.rstrip() for line in lines)


def _plots(title: str, comparison: pl.DataFrame, sweep: pl.DataFrame) -> str:
    """A page with two plots for each measure: every seed of each method, and a line for each rate of the sweep."""
    by_rate = sweep.group_by("learning_rate", maintain_order=True)
    rates = {f"rate {rate}": runs for (rate,), runs in by_rate}
    legend = " ".join(f'<b style="color:{colour}">{name}</b>' for name, colour in zip(rates, _COLOURS, strict=True))
    lines = list(rates.values())
    sections = (
        f"<h2>{label}</h2>{_plot([comparison], 'method', measure, 0)}{_plot(lines, 'hidden_units', measure, 2)}"
        for measure, label in _PLOTTED.items()
    )
    return (
        f'<!doctype html><meta charset="utf-8"><title>{title}</title><body style="font-family:sans-serif">'
        f"<h1>{title}</h1><p>Each seed of each method, and the sweep by hidden units: {legend}</p>{''.join(sections)}"
    )


def _plot(series: list[pl.DataFrame], across: str, measure: str, line_width: int) -> str:
    figures = np.concatenate([runs[measure] for runs in series])
    least, most, ticks = figures.min() - 0.005, figures.max() + 0.005, series[0][across].unique(maintain_order=True)
    x = dict(zip(ticks, np.linspace(90, 510, len(ticks)).round(), strict=True))

    def y(figure: float) -> int:
        return round(np.interp(figure, [least, most], [230, 10]))

    marks = [f'<text x="{at}" y="250" text-anchor="middle">{tick}</text>' for tick, at in x.items()]
    for level in np.linspace(least, most, 5):
        marks.append(f'<text y="{y(level) + 4}">{level:.3f}</text><path d="M45 {y(level)}H560" stroke="#ddd"/>')
    for runs, colour in zip(series, _COLOURS, strict=False):
        points = [(x[tick], y(figure)) for tick, figure in runs.select(across, measure).rows()]
        path = " ".join(f"{left},{top}" for left, top in points)
        marks.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{line_width}"/>')
        marks += [f'<circle cx="{left}" cy="{top}" r="3" fill="{colour}"/>' for left, top in points]
    return f'<svg width="580" height="260" font-size="12">{"".join(marks)}</svg>'
