"""`paxcast migrate` and `paxcast copy`."""

from typing import Annotated

import typer

from paxcast.platform.terminal import progress_bar, reading


def migrate() -> None:
    """Bring the database up to this release. Every other command does so too."""
    with reading():
        typer.echo("The database is up to date.")


def copy(source: Annotated[str, typer.Argument(help="A database URL, such as sqlite:///paxcast.db.")]) -> None:
    """Copy another store, with its models and keys, into the configured database, which must be empty."""
    from paxcast.entry import copying
    from paxcast.platform.store.database import open_database, parse_url

    with (
        open_database(source, create=False) as db,
        db.read() as origin,
        copying.writing_whole(parse_url()) as target,
        progress_bar() as bar,
    ):
        rows = copying.copy(origin, target, bar)
    typer.echo(f"Copied {rows:,} rows.")
