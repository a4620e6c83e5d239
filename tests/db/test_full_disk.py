"""A full disk is named wherever it stops something."""

import shutil
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage
from django.db import DatabaseError, connection, transaction
from django.urls import reverse

from annotation_platform.corpus.listing_import import start_listing_import, upload_listings
from annotation_platform.db import faults
from annotation_platform.installation.doctor import examine
from annotation_platform.projects import jobs
from annotation_platform.projects.job_runner import JobKind, run_job
from annotation_platform.spans.formats.listings import Columns
from annotation_platform.web.installation import health
from tests.api.client import Form, in_project
from tests.builders import lead_of, make_project, run_jobs


def write_to_a_full_disk(*_):
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    Path("/dev/full").write_bytes(b"a byte too many")


def test_an_upload_that_finds_no_room(transactional_db, client, project, lead, monkeypatch):
    monkeypatch.setattr(FileSystemStorage, "_save", write_to_a_full_disk)
    client.force_login(lead)
    table = ContentFile(b"text\nPure MDMA\n", name="a.csv")

    on_page = client.post(reverse("imports", args=[project.pk]), {"uploads": table})
    upload = Form(file=("a.csv", "text\nPure MDMA\n"))
    in_api = in_project(project, lead).expect(507, "POST", "imports/listings/", upload)

    assert (on_page.status_code, "The disk is full" in on_page.text) == (507, True)
    assert in_api == {"detail": faults.DISK_FULL.text}


def test_a_job_whose_library_wraps_the_systems_error(project):
    def save_a_model(subject, progress):
        try:
            write_to_a_full_disk()
        finally:
            raise RuntimeError("unexpected pos 64 vs 0")

    run_job(jobs.enqueue(project, "test", 1).pk, {"test": JobKind(save_a_model)})

    assert project.jobs.get().error == faults.DISK_FULL.text


@pytest.mark.sqlite
def test_an_import_that_fills_the_database_leaves_nothing_and_can_be_retried(transactional_db):
    project = make_project()
    rows = "".join(f"{number} {'word ' * 4000}\n" for number in range(1500))
    source = upload_listings(project, lead_of(project), ContentFile(f"text\n{rows}", name="a.csv"))
    job = start_listing_import(source, Columns(text="text")).job
    with connection.cursor() as cursor:
        (page_size,) = cursor.execute("PRAGMA page_size").fetchone()
        cursor.execute(f"PRAGMA max_page_count = {25_000_000 // page_size}")
    try:
        run_jobs()
    finally:
        connection.close()  # the limit is this connection's

    assert project.jobs.get().error == faults.DISK_FULL.text
    assert not source.listings.model.including_staged.exists()
    jobs.retry_job(job, lead_of(project))
    run_jobs()
    assert project.listings.count() == 1500


def test_health_the_doctor_and_the_jobs_page_say_so(client, project, lead, monkeypatch):
    assert client.get("/health/").status_code == 200
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage._replace(free=4096))
    client.force_login(lead)

    reply = client.get("/health/")

    assert (reply.status_code, reply.text) == (503, "The disk is full.")
    assert "disk is full" in client.get(reverse("jobs", args=[project.pk])).text
    on_disk = [each for each in examine() if each.subject == "disk"]
    assert {(each.verdict, each.text[-8:]) for each in on_disk} == {("problem", "is full.")}


@pytest.mark.postgresql
def test_postgresqls_own_disk(client, db):
    def find_no_room(execute, sql, *rest):
        if "CREATE" in sql:
            sql = "DO $$ BEGIN RAISE disk_full; END $$"
        return execute(sql, *rest)

    health._postgresql_is_full.cache_clear()
    with connection.execute_wrapper(find_no_room):
        assert client.get("/health/").text == "The database's disk is full."
        with pytest.raises(DatabaseError) as raised, transaction.atomic():
            connection.cursor().execute("CREATE TABLE more ()")
    assert faults.fault_behind(raised.value) == faults.DISK_FULL
    health._postgresql_is_full.cache_clear()
    assert client.get("/health/").status_code == 200
