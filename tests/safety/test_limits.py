import json
import sys

import pytest
from django.urls import reverse

from annotation_platform.crowd.work.leases import claim_hit
from annotation_platform.spans import limits
from tests.api.client import Api, Form, in_project
from tests.builders import make_annotator, make_batch

SPAN = {"start": 0, "end": 4, "label": "Drug"}
BODIES = {
    "5,001 spans": lambda: json.dumps({"answers": [{"spans": [SPAN] * 5001}]}),
    "nested": lambda: '{"answers": ' + "[" * 500_000,
    "values in one record": lambda: '{"answers": [' + "[]," * 6_000_000 + "1]}",
    "larger than 20 MB": lambda: json.dumps({"answers": "x" * 20_000_000}),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux to cap a process's memory")
def test_files_past_a_limit_are_refused_with_little_memory():
    from benchmarks.refusals import CASES, refusals

    messages = {name: message for name, message, _ in refusals()}
    assert {name: m for name, m in messages.items() if CASES[name].refusal not in m} == {}


@pytest.mark.parametrize("cause", BODIES)
def test_a_submit_past_a_limit_is_refused_and_the_hit_is_kept(project, cause):
    held, body = claim_hit(make_batch(project, ["MDMA"]), make_annotator(project)), BODIES[cause]()
    for route in ("work-hit", "api:submit"):
        reply = Api().expect(400, "POST", reverse(route, args=[held.token]), body)
        assert cause in reply["detail"], route
    Api().post(reverse("api:submit", args=[held.token]), {"answers": [{"spans": [SPAN]}]})
    assert held.answers.count() == 1


def test_an_upload_or_a_label_too_many_is_refused(project, lead, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 1_000_000)
    monkeypatch.setattr(limits, "LABELS", 2)
    api, upload = in_project(project, lead), Form(file=("a.csv", "text\n" * 200_001))
    assert "limit of 1 MB" in api.expect(400, "POST", "imports/listings/", upload)["detail"]
    assert api.send("POST", "labels/", {"name": "Price"}).status_code in (400, 409)
    assert (project.imports.count(), project.labels.count()) == (0, 2)
