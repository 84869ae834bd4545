"""The `paxcast` command: every feature's commands, and errors in plain words."""

import atexit
import gc
import io
import logging
import os
import sys
import threading
from typing import Annotated

import typer

from paxcast.data import commands as data
from paxcast.data.calendars import commands as calendars
from paxcast.entry import server_commands
from paxcast.entry import store_commands as store
from paxcast.entry.demo import commands as demo
from paxcast.entry.model_versions.commands import models, serving
from paxcast.files.exports import commands as exports
from paxcast.files.imports import commands as imports
from paxcast.loyalty import commands as passengers
from paxcast.loyalty.campaigns import commands as campaigns
from paxcast.platform import logs
from paxcast.platform.auth import commands as auth
from paxcast.platform.jobs import commands as jobs
from paxcast.revenue.alerts import commands as alerts
from paxcast.revenue.forecasts import commands as forecasts
from paxcast.revenue.forecasts.departures import commands as departures
from paxcast.revenue.forecasts.overrides import commands as overrides
from paxcast.revenue.forecasts.totals import commands as totals
from paxcast.revenue.legs import commands as legs
from paxcast.revenue.limits import commands as limits
from paxcast_models.errors import PaxcastError, Remedy

app = typer.Typer(
    help="Final-sales forecasts from booking curves, and tomorrow's high-value passengers.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
train = typer.Typer(help="Train a model, save it as a new version and serve it.")
export = typer.Typer(help="Write stored data to a file.")

app.command()(demo.demo)
app.command()(serving(forecasts.forecast))
app.command()(serving(totals.totals))
app.command()(serving(legs.legs))
app.command()(serving(limits.limits))
app.command()(alerts.alerts)
app.command()(serving(departures.departures))
app.command()(forecasts.backtest)
app.command()(forecasts.borrow)
train.command("forecasts")(limits.then_refresh(forecasts.train))
app.command()(serving(passengers.classify))
app.command()(serving(passengers.prospects))
app.command()(passengers.experiments)
app.command()(passengers.opt_out)
app.command()(passengers.erase)
campaigns.campaigns.command()(serving(campaigns.create))
train.command("passengers")(passengers.train)
export.command("sales")(exports.export_command("sales"))
export.command("trips")(exports.export_command("trips"))
export.command("timetable")(exports.export_command("timetable"))
app.command()(data.undo)
export.command("features")(serving(passengers.export_features))
app.command()(serving(server_commands.serve))
app.command()(serving(server_commands.worker))
app.command()(serving(store.migrate))
app.command()(store.copy)
app.command()(auth.audit_log)

GROUPS = {
    "import": imports.load,
    "imports": imports.history,
    "export": export,
    "delete": data.delete,
    "train": train,
    "models": models,
    "jobs": jobs.jobs,
    "campaigns": campaigns.campaigns,
    "calendar": calendars.calendar,
    "overrides": overrides.overrides,
    "keys": auth.keys,
    "simulate": demo.simulate,
}
for name, group in GROUPS.items():
    app.add_typer(group, name=name, no_args_is_help=True)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"paxcast {version('paxcast')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    pass


def main() -> None:
    _start_quickly()
    # Paxcast spreads work over the cores itself, and OpenBLAS's idle threads would spin on them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a station's name need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    logs.configure(logging.ERROR)
    try:
        app(prog_name="paxcast")
    except Exception as error:
        sys.exit(f"Error: {_explain(error)}")


def _start_quickly() -> None:
    """A short command is mostly imports. They leave no garbage to collect, and need no search for plug-ins."""
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    gc.disable()
    resume = threading.Timer(1, gc.enable)
    resume.daemon = True
    resume.start()
    atexit.register(gc.freeze)


def _explain(error: Exception) -> str:
    """The message for an error that the user can act on; any other is raised again."""
    import sqlite3

    from pydantic import ValidationError

    from paxcast.platform.errors import invalid_fields
    from paxcast.platform.store import faults

    if isinstance(known := faults.explain(error) or error, PaxcastError):
        return known.worded(Remedy.as_command_line)
    if isinstance(error, OSError):
        return str(error)
    if isinstance(error, ValidationError):
        return str(invalid_fields(error.errors()))
    if isinstance(error, (*faults.OUTAGES, sqlite3.OperationalError)):
        return f"The database is unavailable: {getattr(error, 'orig', error)}"
    raise error
