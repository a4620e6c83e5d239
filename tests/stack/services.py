"""Throw-away PostgreSQL, Redis and S3 servers on loopback.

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

import boto3
import psycopg2
import pytest
from botocore.config import Config

from tests.stack.processes import Process, free_port


def program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))  # not on PATH there
    return shutil.which(name) or (debian[-1] if debian else pytest.skip(f"needs {name} on PATH"))


@contextmanager
def postgresql_server():
    """Yields the URL of its first database."""
    with postgresql_process() as (url, _):
        yield url


@contextmanager
def postgresql_process():
    with (
        tempfile.TemporaryDirectory(prefix="crowdspan-postgresql-") as name,
        postgresql_in(Path(name), "--fsync=off") as started,
    ):
        yield started


@contextmanager
def postgresql_in(folder, *settings):
    """The URL and process of a server whose data stay in `folder`, where a later one finds them."""
    initdb, postgres = program("initdb"), program("postgres")
    password, port, options = folder / "password", free_port(), {"cwd": folder}
    is_new = not password.exists()
    if is_new:
        password.write_text(secrets.token_hex())
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root
        options["user"] = "nobody"
        for path in (folder, password):
            shutil.chown(path, "nobody")
    if is_new:
        access = ["--username=crowdspan", "--pwfile=password", "--auth=scram-sha-256"]
        create = [initdb, "--pgdata=data", "--encoding=UTF8", "--no-sync", *access]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL, **options)
    listen = ["-h", "127.0.0.1", "-p", str(port), "-k", ""]
    command = [postgres, "-D", "data", "--lc-messages=C", *listen, *settings]
    with Process(command, folder / "log", stop_signal=signal.SIGINT, **options) as server:
        server.wait_to_print("ready to accept connections")
        yield f"postgres://crowdspan:{password.read_text()}@127.0.0.1:{port}/postgres", server


def new_database(server_url):
    name = f"test_{secrets.token_hex(4)}"
    with closing(psycopg2.connect(server_url)) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
    return f"{server_url.rpartition('/')[0]}/{name}"


@contextmanager
def redis_server(folder):
    with redis_process(folder) as (url, _):
        yield url


@contextmanager
def redis_process(folder):
    port = free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with Process(command, folder / "redis.log", cwd=folder) as server:
        server.wait_to_print("Ready to accept connections")
        yield f"redis://127.0.0.1:{port}/0", server


@contextmanager
def s3_server(folder):
    """MinIO with an empty bucket. Yields the variables that make Crowdspan use it."""
    address, key, secret = f"127.0.0.1:{free_port()}", "dummy-id", secrets.token_hex()
    variables = {"MINIO_ROOT_USER": key, "MINIO_ROOT_PASSWORD": secret, "HOME": str(folder)}
    variables |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    command = [program("minio"), "server", "--address", address, folder / "minio"]
    with Process(command, folder / "minio.log", env=variables) as server:
        server.wait_to_print("API:")
        keys = {"aws_access_key_id": key, "aws_secret_access_key": secret}
        url, direct = f"http://{address}", Config(proxies={})
        boto3.client("s3", "us-east-1", endpoint_url=url, config=direct, **keys).create_bucket(
            Bucket="files"
        )
        yield {
            "CROWDSPAN_S3_BUCKET": "files",
            "CROWDSPAN_S3_URL": url,
            "CROWDSPAN_S3_ACCESS_KEY_ID": key,
            "CROWDSPAN_S3_SECRET_ACCESS_KEY": secret,
        }


if __name__ == "__main__":
    # The server has a session of its own: only leaving the `with` stops it.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    with postgresql_server() as url:
        sys.exit(
            subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": new_database(url)})
        )
