"""`paxcast models`."""

import json
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Literal, ParamSpec

import typer

from paxcast.platform.terminal import print_table, reading

if TYPE_CHECKING:
    from paxcast.platform.registry.schemas import ModelVersion

P = ParamSpec("P")

models = typer.Typer(help="List, inspect, activate and roll back model versions.")


@models.command("list")
def list_versions() -> None:
    """List the versions, newest first."""
    from paxcast.platform.registry import schemas, service

    with reading() as conn:
        versions = service.list_versions(conn, schemas.VersionQuery())
    print_table(versions, "id", "kind", "active", "created_at", "first_day", "last_day", "refit_of", "quality")


@models.command()
def report(version: int) -> None:
    """Print all that was measured for a version, as JSON."""
    from paxcast.platform.registry import service

    with reading() as conn:
        typer.echo(json.dumps(service.report(conn, version), indent=2, ensure_ascii=False))


@models.command()
def activate(version: int) -> None:
    """Serve this version."""
    from paxcast.entry.model_versions import service
    from paxcast.platform.store.database import open_database

    with open_database() as db:
        _announce(service.activate(db, version))


@models.command()
def rollback(kind: Literal["forecasts", "passengers"]) -> None:
    """Return to the version that served before the active one."""
    from paxcast.entry.model_versions import service
    from paxcast.platform.registry.schemas import ModelKind
    from paxcast.platform.store.database import open_database

    with open_database() as db:
        _announce(service.roll_back(db, ModelKind(kind)))


def serving(command: Callable[P, None]) -> Callable[P, None]:
    """For a command that answers from the active models: first refit any that an earlier release saved."""

    @wraps(command)
    def upgraded(*arguments: P.args, **options: P.kwargs) -> None:
        from paxcast.entry.model_versions import service
        from paxcast.platform.store.database import open_database

        with open_database() as db:
            for step in service.upgrade(db):
                typer.echo(step, err=True)
        command(*arguments, **options)

    return upgraded


def _announce(active: "ModelVersion") -> None:
    refit = f", refitted from version {active.refit_of}," if active.refit_of else ""
    typer.echo(f"Version {active.id}{refit} now serves {active.kind}.")
