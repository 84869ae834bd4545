"""The paper's experiments on the stored trips, as tables and plots."""

from pathlib import Path

import plotly.graph_objects as go
import polars as pl
from plotly.colors import qualitative
from plotly.subplots import make_subplots

from paxcast.files.exports import files
from paxcast.loyalty import training
from paxcast.loyalty.schemas import PassengerTraining
from paxcast.platform.errors import Invalid
from paxcast.platform.store.database import Database
from paxcast_models.passenger.experiments import MEASURES, run_experiments
from paxcast_models.passenger.settings import PAPER_METHODS
from paxcast_models.progress import Progress

_PLOTTED = {"precision": "Precision", "recall": "Recall", "f1": "F1", "roc_auc": "ROC-AUC"}


def write(db: Database, asked: PassengerTraining, seeds: int, folder: Path, progress: Progress) -> str:
    """Write comparison.csv, sweep.csv and plots.html, and return the gist as text. No model is saved."""
    if asked.method not in PAPER_METHODS:
        raise Invalid(f"The experiments take one of the paper's methods: {', '.join(PAPER_METHODS)}.")
    folder.mkdir(parents=True, exist_ok=True)
    with db.read() as conn:
        given = training.gather(conn, asked, progress)
    comparison, sweep = run_experiments(given.trips, given.as_of, given.settings, given.calendar, seeds, progress)
    files.write(comparison, folder / "comparison.csv")
    files.write(sweep, folder / "sweep.csv")
    title = f"The paper's experiments as of {given.as_of}, on test rows with both classes weighted equally"
    _plots(comparison, sweep).update_layout(title=title).write_html(
        folder / "plots.html", config={"displaylogo": False}
    )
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


def _plots(comparison: pl.DataFrame, sweep: pl.DataFrame) -> go.Figure:
    figure = make_subplots(2, len(_PLOTTED), subplot_titles=[*_PLOTTED.values()] * 2, vertical_spacing=0.22)
    for column, measure in enumerate(_PLOTTED, start=1):
        methods, figures = comparison["method"].to_list(), comparison[measure].to_list()
        seeds = go.Box(x=methods, y=figures, boxpoints="all", pointpos=0, marker_color="slategray", showlegend=False)
        figure.add_trace(seeds, 1, column)
        by_rate = sweep.group_by("learning_rate", maintain_order=True)
        for colour, ((rate,), runs) in zip(qualitative.D3, by_rate, strict=False):
            look = {"name": f"rate {rate}", "legendgroup": str(rate), "showlegend": column == 1, "line_color": colour}
            figure.add_trace(go.Scatter(x=runs["hidden_units"].to_list(), y=runs[measure].to_list(), **look), 2, column)
        figure.update_xaxes(title_text="hidden units", row=2, col=column)
    return figure.update_layout(template="plotly_white", height=760)
