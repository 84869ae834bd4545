"""`paxcast serve` and `paxcast worker`."""

import logging
import signal
import socket
import threading
from contextlib import suppress
from typing import Annotated

import typer

from paxcast.platform import logs

Host = Annotated[str, typer.Option(help="Put TLS in front before listening beyond loopback.")]
Port = Annotated[int, typer.Option(min=0, max=65535)]


def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    worker: Annotated[bool, typer.Option(help="Run a worker too.")] = True,
) -> None:
    """Serve the API and the console."""
    from paxcast.entry import server
    from paxcast.platform.auth import keys
    from paxcast.platform.settings import Settings
    from paxcast.platform.store.database import open_database

    configured = Settings().admin_key
    with open_database() as db, server.listen(host, port) as listener:
        if configured is None:
            with db.write() as conn:
                first = keys.create_first(conn)
            if first:
                typer.echo(f"Your admin key, shown only this once: {first.key}")
        url = server.url_of(listener)
        typer.echo(f"Paxcast is serving {url}/console, with the API's documentation at {url}/docs")
        logs.configure()
        server.serve(db, configured, listener, with_worker=worker)


def worker(
    parent_port: Annotated[int | None, typer.Option(hidden=True, help="Stop when this local port closes.")] = None,
    log_level: Annotated[int, typer.Option(hidden=True)] = logging.INFO,
) -> None:
    """Run background jobs. Start as many as you like, on any machine that reaches the database."""
    stop = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: stop.set())

    def stop_with_parent() -> None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", parent_port or 0)) as parent:
            parent.recv(1)
        stop.set()

    if parent_port:
        threading.Thread(target=stop_with_parent, daemon=True).start()

    from paxcast.entry.job_kinds import KINDS
    from paxcast.platform.jobs.worker import working
    from paxcast.platform.store.database import open_database

    logs.configure(log_level)
    with open_database() as db, working(db, KINDS):
        while not stop.wait(1):  # Windows delivers Ctrl-C only between waits
            pass
