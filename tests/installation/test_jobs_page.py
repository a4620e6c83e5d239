from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.db.models import F

from annotation_platform.corpus.listing_import import start_listing_import, upload_listings
from annotation_platform.projects import jobs, workers
from annotation_platform.projects.models import Job, Pulse
from annotation_platform.spans.formats.listings import Columns
from annotation_platform.workflows import background
from tests.api.client import in_project
from tests.builders import run_jobs


@pytest.fixture
def failed(project, lead):
    """An import whose file was out of reach, and is back."""
    content = ContentFile(b"text\nPure MDMA\n", name="a.csv")
    source = start_listing_import(upload_listings(project, lead, content), Columns(text="text"))
    source.file.storage.delete(source.file.name)
    run_jobs()
    source.file.storage.save(source.file.name, content)
    return source


def test_a_failure_is_shown_and_a_retry_finishes_the_work(client, project, lead, failed):
    client.force_login(lead)
    page = f"/projects/{project.pk}/jobs/"
    assert "not in the storage" in client.get(page, {"state": "failed"}).text
    assert "not in the storage" not in client.get(page, {"state": "done"}).text
    client.post(f"{page}{failed.job_id}/retry/")
    run_jobs()
    assert (project.listings.count(), project.jobs.get().error) == (1, "")
    assert "only a failed one" in client.post(f"{page}{failed.job_id}/retry/", follow=True).text


def test_a_job_that_killed_its_workers_gets_new_attempts(project, lead, failed):
    Job.objects.update(attempts=4)
    assert in_project(project, lead).post(f"jobs/{failed.job_id}/retry/")["state"] == "queued"
    run_jobs()
    assert project.jobs.get().state == "done"


def test_a_job_that_was_taken_over_is_not_retried(client, project, lead, failed):
    start_listing_import(project.imports.get(), Columns(text="text"))
    in_project(project, lead).expect(409, "POST", f"jobs/{failed.job_id}/retry/")
    client.force_login(lead)
    assert "Retry" not in client.get(f"/projects/{project.pk}/jobs/").text


def test_each_silent_part_is_named(client, project, lead):
    def warnings():
        return " ".join(in_project(project, lead).get("jobs/workers/")["warnings"])

    client.force_login(lead)
    assert "No background worker" in client.get(f"/projects/{project.pk}/jobs/").text
    workers.announce(["celery", "sweep"])
    assert warnings().startswith("The sweep is not running")
    background.sweep()
    assert warnings() == ""
    jobs.enqueue(project, "any", 1, queue=Job.Queue.TRAINING)
    assert "training queue" in warnings()
    workers.announce(["training"])
    assert (warnings(), workers.listens_on("training")) == ("", True)
    Pulse.objects.update(seen_at=F("seen_at") - jobs.SILENCE - timedelta(seconds=1))
    assert warnings().startswith("No background worker")
    assert not workers.listens_on("training")
