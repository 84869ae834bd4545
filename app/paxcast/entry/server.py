"""Serving the API, with a worker beside it in a process of its own."""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import uvicorn
from pydantic import SecretStr

from paxcast.entry.api import create_app
from paxcast.platform import logs
from paxcast.platform.errors import Unavailable
from paxcast.platform.http.connections import HttpWithDeadline
from paxcast.platform.http.connections import listen as listen
from paxcast.platform.http.connections import url_of as url_of
from paxcast.platform.store.database import Database

DRAIN_SECONDS = 25
RESTART_SECONDS = 2
REFUSED = 1  # the exit status of a worker that has said why it cannot start


def serve(db: Database, admin_key: SecretStr | None, listener: socket.socket, *, with_worker: bool) -> None:
    """Answer requests until SIGTERM or Ctrl-C, then finish those in hand."""
    config = uvicorn.Config(
        create_app(db, admin_key.get_secret_value() if admin_key else None),
        http=HttpWithDeadline,
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    server = uvicorn.Server(config)
    logs.event("serving", url=url_of(listener))
    # uvicorn raises the signal again once it has drained; as an exit, it lets the worker be waited for.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _worker_process(db, server) if with_worker else nullcontext():
        server.run([listener])


@contextmanager
def _worker_process(db: Database, server: uvicorn.Server) -> Iterator[None]:
    """Keep a worker running, or stop the server if the first cannot start.

    The worker stops when a socket of ours closes, so it cannot outlive this process. A pipe would be simpler, but on
    Windows a thread that waits on standard input keeps numpy from loading.
    """
    environment = os.environ | {"PAXCAST_DATABASE_URL": db.url.render_as_string(hide_password=False)}
    closing, refused = threading.Event(), threading.Event()

    def run_worker() -> int:
        with socket.create_server(("127.0.0.1", 0)) as parent:
            options = [f"--parent-port={parent.getsockname()[1]}", f"--log-level={logs.level()}"]
            command = [sys.executable, "-m", "paxcast", "worker", *options]
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, env=environment)
            while not closing.wait(RESTART_SECONDS) and process.poll() is None:
                pass
        return process.wait()

    def keep_running() -> None:
        if run_worker() == REFUSED and not closing.is_set():
            refused.set()
            server.should_exit = True
        while not (closing.is_set() or refused.is_set()):
            run_worker()

    keeper = threading.Thread(target=keep_running, name="worker keeper")
    keeper.start()
    try:
        yield
    finally:
        closing.set()
        keeper.join()
    if refused.is_set():
        raise Unavailable("The worker could not start, for the reason above.")
