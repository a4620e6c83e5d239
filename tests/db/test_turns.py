"""Waiting for SQLite's write lock."""

import sqlite3
import threading
import time
from contextlib import closing

import pytest
from django.db import connection, connections, transaction
from django.urls import reverse

from annotation_platform.db import faults
from annotation_platform.db.sqlite3 import turns
from annotation_platform.projects import jobs
from annotation_platform.projects.job_runner import JobKind, run_job
from annotation_platform.projects.models import Project
from tests.api.client import in_project
from tests.builders import lead_of, make_project

pytestmark = pytest.mark.sqlite


@pytest.fixture
def project(transactional_db):
    return make_project()


@pytest.fixture
def other(project, monkeypatch):
    """A connection of another process, for which nobody here waits long."""
    monkeypatch.setattr(turns, "REQUEST_PATIENCE_SECONDS", 0.1)
    name = connection.settings_dict["NAME"]
    with closing(sqlite3.connect(name, check_same_thread=False)) as opened:
        yield opened


def test_a_write_that_gets_no_turn_is_told_to_try_again(client, project, other):
    api = in_project(project, lead_of(project))
    client.force_login(lead_of(project))
    page = reverse("labels", args=[project.pk])
    other.execute("BEGIN IMMEDIATE")

    in_api, on_page = api.send("POST", "labels/", {"name": "A"}), client.post(page, {"text": "A"})

    assert (in_api.status_code, in_api.json()) == (503, {"detail": faults.BUSY.text})
    assert (on_page.status_code, faults.BUSY.text in on_page.text) == (503, True)
    assert in_api["Retry-After"] == on_page["Retry-After"] == "2"
    assert len(api.rows("labels/")) == 2
    other.rollback()
    api.create("labels/", {"name": "A"})


def test_a_job_outwaits_a_request(project, other):
    job = jobs.enqueue(project, "test", 1)

    def work(subject, progress):
        other.execute("BEGIN IMMEDIATE")
        threading.Timer(0.3, other.rollback).start()
        progress(0.5)

    run_job(job.pk, {"test": JobKind(work)})

    assert project.jobs.get().state == "done"


def test_transactions_in_a_row_leave_pauses_for_others(project, monkeypatch):
    now, pauses = [0.0], []
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(time, "sleep", pauses.append)
    monkeypatch.setattr(connections["default"], "turns", turns.Turns())

    def hold(seconds, then_idle=0.0):
        with transaction.atomic():
            now[0] += seconds
        now[0] += then_idle
        Project.objects.count()

    for _ in range(10):
        hold(0.05, then_idle=0.03)
    assert pauses == []
    for _ in range(9):
        hold(0.025)
    assert pauses == pytest.approx([0.05, 0.05])
