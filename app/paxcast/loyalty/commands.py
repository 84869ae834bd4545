"""`paxcast train passengers`, `classify`, `prospects`, `export features`, `experiments` and `erase`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from paxcast.platform.terminal import AsOf, progress_bar, reading, writing
from paxcast_models.passenger.settings import LabelRule, Method, Preset, Settings

Out = Annotated[Path, typer.Option(help="A .csv or .xlsx file.")]
Country = Annotated[str | None, typer.Option(help="Whose holidays count, such as CN. By default, the calendar's.")]
WindowDays = Annotated[int, typer.Option(help="The stretch over which value is counted and foreseen.")]
PresetOption = Annotated[Preset, typer.Option(help="'paper' follows the paper to the letter.")]
Labels = Annotated[LabelRule | None, typer.Option(help="Who is high value. By default, 'kmeans' only for 'paper'.")]
Threshold = Annotated[float | None, typer.Option(help="Flag from this probability, not from the model's.")]
Top = Annotated[int | None, typer.Option(help="Flag no more than this many, the likeliest.")]


def train(
    context: typer.Context,
    as_of: AsOf = None,
    window_days: WindowDays = Settings.window_days,
    country: Country = None,
    method: Method = Settings.method,
    preset: PresetOption = Settings.preset,
    labels: Labels = None,
    hidden_units: int = Settings.hidden_units,
    learning_rate: float = Settings.learning_rate,
    population: int = Settings.population,
    generations: int = Settings.generations,
    seed: int = Settings.seed,
) -> None:
    """Learn which low-value passengers become high value one window later."""
    from paxcast.loyalty.schemas import PassengerTraining
    from paxcast.loyalty.training import JOB
    from paxcast.platform.jobs import waiting
    from paxcast.platform.store.database import open_database

    settings = PassengerTraining(**_given(context))
    with open_database() as db:
        version = waiting.run(db, JOB, settings).model
    assert version is not None
    quality = version["quality"]
    typer.echo(
        f"Saved version {version['id']}, as of {version['last_day']}. On validation rows its ROC-AUC is "
        f"{quality['roc_auc']:.3f} (ranking by value: {quality['rank_by_value_roc_auc']:.3f}), and its top tenth "
        f"rises {quality['top_decile_lift']:.1f} times as often as average."
    )
    typer.echo(f"Not activated. {version['held_back']}" if version["held_back"] else "It now serves passengers.")


def classify(out: Out, as_of: AsOf = None, threshold: Threshold = None, top: Top = None) -> None:
    """Write every stored passenger's segment, probability and flag."""
    from paxcast.files.exports import files
    from paxcast.loyalty.classify import everyone
    from paxcast.loyalty.schemas import Flagging

    flagging = Flagging(as_of=as_of, threshold=threshold, top=top)
    with reading() as conn:
        classified = everyone(conn, flagging)
    rows = files.write(classified.frame().select("passenger_id", "segment", "probability", "potential_high_value"), out)
    _conclude(f"Wrote {rows:,} passengers to {out}, and flagged {classified.flagged.sum():,}", classified.heading())


def prospects(
    context: typer.Context,
    out: Out,
    as_of: AsOf = None,
    threshold: Threshold = None,
    top: Top = None,
    min_trips: int | None = None,
    min_spend: float | None = None,
    max_days_since_last_trip: int | None = None,
    reason: Annotated[str | None, typer.Option(help="Words in one of the reasons.")] = None,
    control_share: Annotated[float, typer.Option(help="The share to hold out at random.")] = 0,
    campaign: Annotated[str | None, typer.Option(help="Each name draws its own control group.")] = None,
) -> None:
    """Write the flagged passengers, likeliest first, with their reasons."""
    from paxcast.files.exports import files
    from paxcast.loyalty import prospects as service
    from paxcast.loyalty.schemas import ProspectPage

    query = ProspectPage(**_given(context, "out"))
    with reading() as conn:
        heading, rows = service.page(conn, query).model_dump(), files.write(service.frame(conn, query), out)
    _conclude(f"Wrote {rows:,} prospects to {out}", heading)


def export_features(
    out: Out,
    as_of: AsOf = None,
    window_days: Annotated[int | None, typer.Option(help="By default, the active model's.", min=1, max=1830)] = None,
) -> None:
    """Write each passenger's feature row, as the classify route takes it."""
    from paxcast.files.exports import files
    from paxcast.loyalty.classify import feature_rows
    from paxcast.loyalty.context import FeatureContext
    from paxcast.loyalty.schemas import Dated

    with reading() as conn:
        context = FeatureContext.of(conn, Dated(as_of=as_of).as_of, window_days)
        rows = files.write(feature_rows(conn, context), out)
    typer.echo(
        f"Wrote {rows:,} passengers to {out}, as of {context.as_of} with a window of {context.window_days} days."
    )


def experiments(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="A folder for the tables and plots.")],
    as_of: AsOf = None,
    window_days: WindowDays = Settings.window_days,
    country: Country = None,
    method: Annotated[Method, typer.Option(help="The one whose hidden units and rate are swept.")] = "rbm-gasa-bpnn",
    preset: PresetOption = "paper",
    labels: Labels = None,
    population: int = Settings.population,
    generations: int = Settings.generations,
    seeds: Annotated[int, typer.Option(help="How often each compared method is trained.", min=1, max=100)] = 5,
) -> None:
    """Run the paper's experiments on the stored trips: five methods compared, and a sweep of size and rate."""
    from paxcast.loyalty.experiments import write
    from paxcast.loyalty.schemas import PassengerTraining
    from paxcast.platform.store.database import open_database

    asked = PassengerTraining(**_given(context, "out", "seeds"))
    with open_database() as db, progress_bar() as progress:
        gist = write(db, asked, seeds, out, progress)
    typer.echo(f"{gist}\nWrote comparison.csv, sweep.csv and plots.html to {out}.")


def erase(passenger_id: str) -> None:
    """Remove a passenger from every table."""
    from paxcast.loyalty import profiles

    with writing() as conn:
        trips = profiles.erase(conn, passenger_id)
    typer.echo(f"Erased the passenger and their {trips:,} trips.")


def _given(context: typer.Context, *others: str) -> dict[str, Any]:
    """The command's options, which are named as the fields of its request."""
    return {name: value for name, value in context.params.items() if name not in others}


def _conclude(outcome: str, heading: dict[str, Any]) -> None:
    typer.echo(
        f"{outcome}: as of {heading['as_of']}, by version {heading['model_version']}, "
        f"from a probability of {heading['threshold']:g}."
    )
    for note in heading["notes"]:
        typer.echo(note, err=True)
