"""`paxcast models`."""

import json
from typing import Literal

import typer

from paxcast.platform.terminal import print_table, reading, writing

models = typer.Typer(help="List, inspect, activate and roll back model versions.")


@models.command("list")
def list_versions() -> None:
    """List the versions, newest first."""
    from paxcast.platform.registry import schemas, service

    with reading() as conn:
        versions = service.list_versions(conn, schemas.VersionQuery())
    print_table(versions, "id", "kind", "active", "created_at", "first_day", "last_day", "quality")


@models.command()
def report(version: int) -> None:
    """Print all that was measured for a version, as JSON."""
    from paxcast.platform.registry import service

    with reading() as conn:
        typer.echo(json.dumps(service.report(conn, version), indent=2, ensure_ascii=False))


@models.command()
def activate(version: int) -> None:
    """Serve this version."""
    from paxcast.platform.registry import service

    with writing() as conn:
        active = service.activate(conn, version)
    typer.echo(f"Version {active.id} now serves {active.kind}.")


@models.command()
def rollback(kind: Literal["forecasts", "passengers"]) -> None:
    """Return to the version that served before the active one."""
    from paxcast.platform.registry import schemas, service

    with writing() as conn:
        active = service.roll_back(conn, schemas.ModelKind(kind))
    typer.echo(f"Version {active.id} now serves {active.kind}.")
