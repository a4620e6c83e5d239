"""The round trip by file, from the page, in Chromium."""

import json

from playwright.sync_api import expect

from tests.builders import run_jobs
from tests.review.label_studio.rows import AWKWARD, annotation
from tests.review.rows import make_queue, marks, review
from tests.stack.steps import follow, press
from tests.web.conftest import log_in, page  # noqa: F401


def test_a_file_goes_out_and_its_conflict_is_decided(page, log_in, project, lead):  # noqa: F811
    [listing] = make_queue(project, [AWKWARD])
    log_in(lead)
    page.goto(f"/projects/{project.pk}/review/label-studio/")
    press(page, "Make a file")
    expect(page.get_by_role("progressbar")).to_be_attached()
    run_jobs()
    with page.expect_download() as download:
        follow(page, "file of 1 task")
    [task] = json.loads(download.value.path().read_bytes())

    review(listing, "LSD")
    export = json.dumps([task | {"annotations": [annotation(AWKWARD, "MDMA", "hash")]}])
    file = {"name": "export.json", "mimeType": "application/json", "buffer": export.encode()}
    page.get_by_label("Label Studio's export").set_input_files(file)
    press(page, "Upload")
    expect(page.get_by_role("progressbar")).to_be_attached()
    run_jobs()
    page.get_by_text("1 conflict.").wait_for()
    follow(page, listing.external_id)
    assert marks(listing) == [("LSD", "Drug")]
    press(page, "Take #1")
    page.get_by_text("No task needs a look.").wait_for()
    assert marks(listing) == [("MDMA", "Drug"), ("hash", "Drug")]
