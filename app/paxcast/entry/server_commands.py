"""`paxcast serve` and `paxcast worker`."""

import logging
import os
import signal
import sys
import threading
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
        logs.configure()
        server.serve(db, configured, listener, with_worker=worker)


def worker(
    attached: Annotated[bool, typer.Option(hidden=True, help="Stop when standard input closes.")] = False,
    log_level: Annotated[int, typer.Option(hidden=True)] = logging.INFO,
) -> None:
    """Run background jobs. Start as many as you like, on any machine that reaches the database."""
    stop = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: stop.set())

    def stop_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        stop.set()

    if attached:
        threading.Thread(target=stop_with_parent, daemon=True).start()

    from paxcast.entry.job_kinds import KINDS
    from paxcast.platform.jobs.worker import working
    from paxcast.platform.store.database import open_database

    logs.configure(log_level)
    with open_database() as db, working(db, KINDS):
        while not stop.wait(1):  # Windows delivers Ctrl-C only between waits
            pass
