"""A real Label Studio on loopback, with its reporting and version check off."""

import os
import secrets
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx

from tests.stack.processes import Process, free_port, wait_for

CHECKOUT = Path(__file__).resolve().parents[3]
REQUIREMENT = (CHECKOUT / ".ci/label-studio.txt").read_text().strip()
ENVIRONMENT = Path(os.environ.get("LABEL_STUDIO_ENV", CHECKOUT / ".venv-label-studio"))
PROGRAM = ENVIRONMENT / "bin/label-studio"
EMAIL, PASSWORD = "lead@example.org", "long enough for tests"


class Studio(NamedTuple):
    url: str
    token: str
    http: httpx.Client

    def call(self, method, path, body=None, **query):
        response = self.http.request(method, f"/api/{path}", json=body, params=query)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def tasks(self, project):
        """Through the export, which the product does not use."""
        return self.call("GET", f"projects/{project}/export", download_all_tasks=True)

    def new_project(self, configuration):
        return self.call("POST", "projects/", {"title": "Own", "label_config": configuration})["id"]

    def import_file(self, project, content):
        files = {"file": ("tasks.json", content)}
        response = self.http.post(f"/api/projects/{project}/import", files=files)
        assert response.is_success, response.text


def client_of(url, token):
    headers = {"Authorization": f"Token {token}"}
    return httpx.Client(base_url=url, headers=headers, timeout=900, trust_env=False)


@contextmanager
def running_server(folder, program=PROGRAM):
    port, token = free_port(), secrets.token_hex(20)
    url = f"http://127.0.0.1:{port}"
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "LABEL_STUDIO_BASE_DATA_DIR": str(folder),
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
        "LATEST_VERSION_CHECK": "false",
        "COLLECT_ANALYTICS": "false",
    }
    command = [program, "start", "--no-browser", "--internal-host", "127.0.0.1", "-p", str(port)]
    command += ["--username", EMAIL, "--password", PASSWORD]
    command += ["--user-token", token, "--enable-legacy-api-token"]
    with (
        Process(command, folder / "log", env=environment, cwd=folder) as process,
        client_of(url, token) as http,
    ):

        def is_up():
            assert process.popen.poll() is None, process.output
            with suppress(httpx.TransportError):
                return http.get("/health/").is_success

        wait_for(is_up, lambda: f"Label Studio:\n{process.output}", seconds=600)
        yield Studio(url, token, http), process
