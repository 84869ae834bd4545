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
from paxcast.platform.errors import Invalid
from paxcast.platform.store.database import Database
from paxcast_models.errors import Remedy

DRAIN_SECONDS = 25


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Invalid(
            f"Cannot listen on {host}:{port} ({error.strerror}).",
            Remedy("Choose another port", option="port", value="PORT"),
            Remedy("Or another address", option="host", value="ADDRESS"),
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(db: Database, admin_key: SecretStr | None, listener: socket.socket, *, with_worker: bool) -> None:
    """Answer requests until SIGTERM or Ctrl-C, then finish those in hand."""
    config = uvicorn.Config(
        create_app(db, admin_key.get_secret_value() if admin_key else None),
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    logs.event("serving", url=url_of(listener))
    # uvicorn raises the signal again once it has drained; as an exit, it lets the worker be waited for.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _worker_process(db) if with_worker else nullcontext():
        uvicorn.Server(config).run([listener])


@contextmanager
def _worker_process(db: Database) -> Iterator[None]:
    """Keep a worker running. It stops when its input closes, so it cannot outlive this process."""
    command = [sys.executable, "-m", "paxcast", "worker", "--attached", f"--log-level={logs.level()}"]
    environment = os.environ | {"PAXCAST_DATABASE_URL": db.url.render_as_string(hide_password=False)}
    closing = threading.Event()

    def keep_running() -> None:
        while not closing.is_set():
            with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) as process:
                while not closing.wait(2) and process.poll() is None:
                    pass

    keeper = threading.Thread(target=keep_running, name="worker keeper")
    keeper.start()
    try:
        yield
    finally:
        closing.set()
        keeper.join()
