"""Whatever the server answers, the token reaches no page, reply or log."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from django.urls import reverse

from annotation_platform.projects.errors import Refusal
from annotation_platform.review.label_studio.overview import latest_job
from tests.api.client import in_project
from tests.review.label_studio.rows import send
from tests.review.rows import make_queue

SECRET = "5ecret5ecret5ecret"


class Echo(BaseHTTPRequestHandler):
    """Quotes the token, under the status that the path begins with."""

    def do_GET(self):
        status, header = int(self.path.split("/")[1]), self.headers["Authorization"]
        self.send_response(status)
        self.end_headers()
        self.wfile.write((header if status == 200 else json.dumps({"detail": header})).encode())


@pytest.fixture(scope="module")
def port():
    with HTTPServer(("127.0.0.1", 0), Echo) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "token", "cause"),
    [
        (400, SECRET, "refused the request: Token …"),
        (401, SECRET, "does not accept the token"),
        (500, SECRET, "status 500"),
        (200, SECRET, "status 200"),
        (200, f"{SECRET}\nx", "no usable answer"),
        (200, f"{SECRET}é", "no usable answer"),
    ],
)
def test_a_failure_is_told_without_it(
    client, project, lead, settings, caplog, port, status, token, cause
):
    settings.LABEL_STUDIO_URL = f"http://127.0.0.1:{port}/{status}"
    settings.LABEL_STUDIO_TOKEN = token
    make_queue(project, ["MDMA"])
    send(project)
    assert cause in latest_job(project).error
    client.force_login(lead)
    page = client.get(reverse("studio", args=[project.pk])).text
    reply = in_project(project, lead).send("GET", "label-studio/status/").text
    assert cause in page
    assert SECRET not in page + reply + caplog.text


def test_without_a_server_only_files_work(project):
    make_queue(project, ["MDMA"])
    with pytest.raises(Refusal, match="no Label Studio server"):
        send(project)
    assert send(project, by_file=True) == 1
