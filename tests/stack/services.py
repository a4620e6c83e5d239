"""Throw-away PostgreSQL and Redis servers on loopback.

`python -m tests.stack.services COMMAND...` runs a command with DATABASE_URL set to a new server.
"""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg2
import pytest

from tests.stack.processes import Process, free_port


def program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))  # not on PATH there
    return shutil.which(name) or (debian[-1] if debian else pytest.skip(f"needs {name} on PATH"))


@contextmanager
def postgresql_server():
    """Yields the URL of its first database."""
    initdb, postgres = program("initdb"), program("postgres")
    password, port = secrets.token_hex(), free_port()
    with tempfile.TemporaryDirectory(prefix="crowdspan-postgresql-") as name:
        folder, options = Path(name), {"cwd": name}
        (folder / "password").write_text(password)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            options["user"] = "nobody"
            for path in (folder, folder / "password"):
                shutil.chown(path, "nobody")
        access = ["--username=crowdspan", "--pwfile=password", "--auth=scram-sha-256"]
        create = [initdb, "--pgdata=data", "--encoding=UTF8", "--no-sync", *access]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL, **options)
        listen = ["-h", "127.0.0.1", "-p", str(port), "-k", ""]
        command = [postgres, "-D", "data", "-F", "--lc-messages=C", *listen]
        with Process(command, folder / "log", stop_signal=signal.SIGINT, **options) as server:
            server.wait_to_print("ready to accept connections")
            yield f"postgres://crowdspan:{password}@127.0.0.1:{port}/postgres"


def new_database(server_url):
    name = f"test_{secrets.token_hex(4)}"
    with closing(psycopg2.connect(server_url)) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
    return f"{server_url.rpartition('/')[0]}/{name}"


@contextmanager
def redis_server(folder):
    port = free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with Process(command, folder / "redis.log", cwd=folder) as server:
        server.wait_to_print("Ready to accept connections")
        yield f"redis://127.0.0.1:{port}/0"


if __name__ == "__main__":
    with postgresql_server() as url:
        sys.exit(
            subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": new_database(url)})
        )
