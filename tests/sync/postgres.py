"""A real PostgreSQL server in a temporary folder, for the tests and the benchmark."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

# The owner needs no password on the server's own socket; doors come over TCP, with theirs.
ACCESS = "local all all trust\nhost all all 127.0.0.1/32 scram-sha-256\n"


@dataclass
class Server:
    folder: Path
    port: int

    def url(self, database, role="postgres"):
        return f"postgresql:///{database}?host={self.folder}&port={self.port}&user={role}"

    def door_url(self, database, role, port=None):
        return f"postgresql://{role}@127.0.0.1:{port or self.port}/{database}"

    def connect(self, database="postgres", role="postgres"):
        url = self.url(database, role)
        return psycopg.connect(url, autocommit=True, options="-c search_path=rollmark -c jit=off")


def programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda p: p.parts[-3])
    found = debian[-1] if debian else shutil.which("initdb")
    if not found:
        raise RuntimeError("These tests need PostgreSQL's server: apt install postgresql")
    return Path(found).resolve().parent


@contextmanager
def running_server(*settings):
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory(prefix="rollmark-pg-", dir="/tmp") as name:
        folder = Path(name)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs() / program, "-D", folder / "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (folder / "data/pg_hba.conf").write_text(ACCESS)
        lines = [f"port={port}", "listen_addresses='127.0.0.1'", *settings]
        lines.append(f"unix_socket_directories='{folder}'")
        (folder / "data/postgresql.auto.conf").write_text("\n".join(lines) + "\n")
        run("pg_ctl", "start", "--wait", "-l", folder / "log")
        try:
            yield Server(folder, port)
        finally:
            run("pg_ctl", "stop", "--wait", "-m", "immediate")
