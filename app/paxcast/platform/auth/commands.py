"""`paxcast keys` and `paxcast audit-log`."""

from typing import Annotated, Literal

import typer

from paxcast.platform.terminal import print_table, reading, writing

keys = typer.Typer(help="Make, list and revoke API keys.")


@keys.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what will use it.")],
    role: Literal["read", "write", "admin"] = "read",
    expires_in_days: int | None = None,
) -> None:
    """Make a key and print it. It is never shown again."""
    from paxcast.platform.auth import keys, schemas

    request = schemas.KeyRequest(name=name, role=schemas.Role(role), expires_in_days=expires_in_days)
    with writing() as conn:
        made = keys.create(conn, request)
    typer.echo(made.key)


@keys.command("list")
def list_keys() -> None:
    """List the keys."""
    from paxcast.platform.auth import keys

    with reading() as conn:
        print_table(keys.list_keys(conn), "id", "name", "role", "created_at", "expires_at", "revoked_at")


@keys.command()
def revoke(key_id: int) -> None:
    """Stop a key from working, in every process."""
    from paxcast.platform.auth import keys
    from paxcast.platform.store.database import open_database

    with open_database() as db:
        typer.echo(f"Revoked {keys.revoke(db, key_id).name}.")


def audit_log(limit: int = 100) -> None:
    """Show admin actions and erasures, newest first."""
    from paxcast.platform import audit
    from paxcast.platform.schemas import Page

    with reading() as conn:
        print_table(audit.entries(conn, Page(limit=limit)), "at", "actor", "action", "details")
