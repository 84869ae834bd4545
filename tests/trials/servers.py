"""A PostgreSQL server and a PgBouncer of the trials' own, which they may stop and set up as they like."""

import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.conftest import until


def spare_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


class Server:
    def __init__(self, folder):
        self.folder, self.programs = folder, max(Path("/usr/lib/postgresql").glob("*/bin"))
        self.owner = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        self.port = spare_port()
        folder.chmod(0o777)
        self.run("initdb", "--auth=trust", "--username=paxcast", "--encoding=UTF8", "--no-sync", "data")

    def url(self, database="postgres", role="paxcast", port=None):
        return f"postgresql://{role}@127.0.0.1:{port or self.port}/{database}"

    def run(self, program, *arguments):
        command = [self.programs / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self.owner, env={}, check=True, stdout=subprocess.DEVNULL)

    def execute(self, *statements, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as conn:
            for statement in statements:
                conn.execute(statement)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self.run("pg_ctl", "start", "--pgdata=data", "--log=log", f"--options={options}")

    def stop(self, mode="fast"):
        self.run("pg_ctl", "stop", "--pgdata=data", f"--mode={mode}")

    @contextmanager
    def pgbouncer(self, role):
        """The port of a pooler that gives each transaction the next of its sessions."""
        port = spare_port()
        (self.folder / "users").write_text(f'"{role}" ""\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\npool_mode = transaction\nserver_round_robin = 1\n"
        )

        def is_listening():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        with subprocess.Popen(
            ["/usr/sbin/pgbouncer", "-q", "pgbouncer.ini"], cwd=self.folder, user=self.owner
        ) as pooler:
            try:
                until(is_listening, seconds=30)
                yield port
            finally:
                pooler.terminate()
