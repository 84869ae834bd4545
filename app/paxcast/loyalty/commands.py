"""`paxcast train passengers`, `classify`, `prospects`, `export features`, `experiments`, `opt-out` and `erase`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from paxcast.loyalty import options
from paxcast.loyalty.options import Out, Threshold, Top
from paxcast.platform.terminal import AsOf, progress_bar, reading, writing
from paxcast_models.passenger.settings import LabelRule, Method, Preset, Settings, SourceKind

Country = Annotated[str | None, typer.Option(help="Whose holidays count, such as CN. By default, the calendar's.")]
WindowDays = Annotated[int, typer.Option(help="The stretch over which value is counted and foreseen.")]
PresetOption = Annotated[Preset, typer.Option(help="'paper' follows the paper to the letter.")]
Labels = Annotated[LabelRule | None, typer.Option(help="Who is high value. By default, 'kmeans' only for 'paper'.")]
Source = Annotated[
    SourceKind | None, typer.Option(help="By default trips, or feature rows if the trips are too short.")
]


def train(
    context: typer.Context,
    as_of: AsOf = None,
    window_days: WindowDays = Settings.window_days,
    country: Country = None,
    source: Source = None,
    method: Method = Settings.method,
    preset: PresetOption = Settings.preset,
    labels: Labels = None,
    hidden_units: int = Settings.hidden_units,
    learning_rate: float = Settings.learning_rate,
    population: int = Settings.population,
    generations: int = Settings.generations,
    seed: int = Settings.seed,
) -> None:
    """Learn who will rise to high value, who will lapse from it, and what everybody will spend."""
    from paxcast.loyalty import scoring, training
    from paxcast.loyalty.schemas import PassengerTraining
    from paxcast.platform.jobs import waiting
    from paxcast.platform.registry import service as registry
    from paxcast.platform.store.database import open_database

    settings = PassengerTraining(**options.given(context))
    with open_database() as db:
        version = waiting.run(db, training.JOB, settings).model
        assert version is not None
        with db.read() as conn:
            summary = registry.report(conn, version["id"])["summary"]
        if version["active"]:
            waiting.refresh(db, scoring.JOB)
    typer.echo(f"Saved version {version['id']}, as of {version['last_day']}. {summary}")
    typer.echo(f"Not activated. {version['held_back']}" if version["held_back"] else "It now serves passengers.")


def classify(
    out: Out,
    file: Annotated[
        Path | None,
        typer.Argument(help="Ids, trips or feature rows to score. Nothing is stored.", exists=True, dir_okay=False),
    ] = None,
    as_of: AsOf = None,
    threshold: Threshold = None,
    top: Top = None,
    details: Annotated[bool, typer.Option("--details", help="Add lapsing, expected spend, reasons and more.")] = False,
) -> None:
    """Write the segment, probability and flag of every stored passenger, or of those in a file."""
    from paxcast.files.exports import files
    from paxcast.loyalty.classifications import BRIEF, DETAILS
    from paxcast.loyalty.classify import by_table, everyone
    from paxcast.loyalty.schemas import Flagging
    from paxcast.loyalty.sent_tables import read_file

    flagging = Flagging(as_of=as_of, threshold=threshold, top=top)
    with options.scored_database(as_of) as db, db.read() as conn:
        if file:
            with file.open("rb") as content:
                classified = by_table(conn, read_file(content), flagging)
        else:
            classified = everyone(conn, flagging)
    rows = files.write(classified.frame().select(DETAILS if details else BRIEF), out)
    _conclude(f"Wrote {rows:,} passengers to {out}, and flagged {classified.flagged.sum():,}", classified.heading())


def prospects(
    context: typer.Context,
    out: Out,
    list: options.List = None,
    rank_by: options.Rank = "chance",
    as_of: AsOf = None,
    threshold: Threshold = None,
    top: Top = None,
    min_trips: int | None = None,
    min_spend: float | None = None,
    max_days_since_last_trip: int | None = None,
    reason: options.Reason = None,
    service: options.Service = None,
    departure_date: options.DepartureDate = None,
    control_share: options.ControlShare = 0,
    campaign: Annotated[
        str | None, typer.Option(help="Keep the list under this name, or write the one that is.")
    ] = None,
) -> None:
    """Write the passengers to grow, to win back or to keep, in rank, with their reasons."""
    from paxcast.files.exports import files
    from paxcast.loyalty.campaigns import service as campaigns
    from paxcast.loyalty.campaigns.schemas import NewCampaign
    from paxcast.loyalty.prospects import frame, page
    from paxcast.loyalty.schemas import ProspectPage

    query = ProspectPage(**options.given(context, "out"), limit=1)
    with options.scored_database(as_of) as db:
        with db.read() as conn:
            heading, is_new = page(conn, query), not campaigns.find(conn, query.campaign)
        if query.campaign and is_new and heading.total:
            campaigns.create(db, NewCampaign(**options.given(context, "out", "campaign"), name=query.campaign))
            typer.echo(f"Kept the list as the campaign {query.campaign}.")
        with db.read() as conn:
            rows = files.write(frame(conn, query), out)
    _conclude(f"Wrote {rows:,} prospects to {out}", heading.model_dump())


def export_features(
    out: Out,
    as_of: AsOf = None,
    window_days: Annotated[int | None, typer.Option(help="By default, the active model's.", min=1, max=1830)] = None,
) -> None:
    """Write the feature row of everyone who has travelled, as `import features` and the classify route take it."""
    from paxcast.files.exports import files
    from paxcast.loyalty.context import FeatureContext
    from paxcast.loyalty.schemas import Dated

    with reading() as conn:
        context = FeatureContext.of(conn, Dated(as_of=as_of).as_of, window_days)
        parts = (part.drop_nulls("days_since_last_trip") for part in context.batches(conn))
        rows = files.write((part.with_columns(as_of=context.as_of) for part in parts), out)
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

    asked = PassengerTraining(**options.given(context, "out", "seeds"))
    with open_database() as db, progress_bar() as progress:
        gist = write(db, asked, seeds, out, progress)
    typer.echo(f"{gist}\nWrote comparison.csv, sweep.csv and plots.html to {out}.")


def erase(passenger_id: str) -> None:
    """Remove a passenger from every table, and keep them out of later imports."""
    from paxcast.loyalty import profiles
    from paxcast.platform.store.database import open_database

    with open_database() as db:
        erased = profiles.erase(db, passenger_id)
    rows = f" and {erased.feature_rows:,} feature rows" if erased.feature_rows else ""
    typer.echo(f"Erased the passenger and their {erased.trips:,} trips{rows}.")


def opt_out(
    passenger_ids: Annotated[list[str] | None, typer.Argument()] = None,
    file: Annotated[
        Path | None, typer.Option(help="A table with the column passenger_id.", exists=True, dir_okay=False)
    ] = None,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Let them be listed again.")] = False,
) -> None:
    """Take passengers off every list, kept campaigns included."""
    from paxcast.loyalty import opt_outs, sent_tables
    from paxcast.loyalty.schemas import OptOuts

    ids = OptOuts(passenger_ids=passenger_ids or []).passenger_ids
    if file:
        with file.open("rb") as content:
            ids += sent_tables.read_ids(content).to_list()
    if not ids:
        raise typer.BadParameter("Give some passenger ids, or --file.")
    with writing() as conn:
        done = (opt_outs.remove if withdraw else opt_outs.add)(conn, ids)
    typer.echo(f"Opted {done.changed:,} passengers {'in again' if withdraw else 'out'}.")
    if done.unknown:
        typer.echo(f"{done.unknown:,} of the ids match no stored passenger. Check their spelling.")


def _conclude(outcome: str, heading: dict[str, Any]) -> None:
    typer.echo(
        f"{outcome}: as of {heading['as_of']}, by version {heading['model_version']}, "
        f"from a probability of {heading['threshold']:g}."
    )
    for note in heading["notes"]:
        typer.echo(note, err=True)
