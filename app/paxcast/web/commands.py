"""`paxcast serve`."""

from typing import Annotated

import typer

from paxcast import logs

Host = Annotated[str, typer.Option(help="Put TLS in front before listening beyond loopback.")]
Port = Annotated[int, typer.Option(min=0, max=65535)]


def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    worker: Annotated[bool, typer.Option(help="Run a worker too.")] = True,
) -> None:
    """Serve the API and the console."""
    from paxcast.auth import keys
    from paxcast.settings import Settings
    from paxcast.store.database import open_database
    from paxcast.web import server

    configured = Settings().admin_key
    with open_database() as db, server.listen(host, port) as listener:
        if configured is None:
            with db.write() as conn:
                first = keys.create_first(conn)
            if first:
                typer.echo(f"Your admin key, shown only this once: {first.key}")
        logs.configure()
        server.serve(db, configured, listener, with_worker=worker)
