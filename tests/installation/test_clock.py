"""Periodic work goes on after the clock is set back."""

import time
from datetime import timedelta

import pytest
from celery.beat import Scheduler
from django.utils import timezone

from annotation_platform.consensus.models import AgreementReport
from annotation_platform.marketplaces.models import Posting
from annotation_platform.projects import jobs, rate_limits, workers
from annotation_platform.projects.models import Job
from annotation_platform.review.label_studio import sending
from annotation_platform.review.label_studio.syncing import queue_due_pulls
from annotation_platform.review.models import StudioProject
from annotation_platform.workflows import background, syncing
from tests.builders import make_batch, make_paid_batch, run_jobs, work
from worker.app import SWEEP_SECONDS, app

AN_HOUR = timedelta(hours=1)


@pytest.fixture
def clock(time_machine):
    time_machine.move_to(timezone.now(), tick=False)
    return time_machine


def is_queued(kind):
    return Job.objects.filter(kind=kind, state="queued").exists()


def test_marketplaces_and_label_studio_are_synced(project, settings, clock):
    settings.LABEL_STUDIO_URL, settings.LABEL_STUDIO_TOKEN = "http://127.0.0.1:1", "dummy"
    batch = make_paid_batch(project)
    run_jobs()
    Posting.objects.update(synced_at=timezone.now(), synced_state=batch.state, outstanding=True)
    StudioProject.objects.create(project=project, remote_id=1, pulled_at=timezone.now())
    for is_set_back in False, True:
        clock.shift(-AN_HOUR * is_set_back)
        syncing.queue_due_syncs()
        queue_due_pulls()
        assert is_queued(syncing.JOB) == is_queued(sending.SYNC_JOB) == is_set_back


def test_figures_follow_the_crowd(project, clock):
    batch = make_batch(project)
    for _ in range(2):
        work(batch)
        background.sweep()
        run_jobs()
        assert AgreementReport.objects.get().is_current
        clock.shift(-AN_HOUR)


def test_a_job_that_spanned_a_leap_of_the_clock_rests_an_hour_at_most(project, clock):
    now = timezone.now()
    jobs.enqueue(project, "test", 1)
    Job.objects.update(state="done", started_at=now - 1000 * AN_HOUR, finished_at=now)
    clock.shift(AN_HOUR)
    jobs.enqueue_when_rested(project, "test", 1)
    assert is_queued("test")


def test_a_dead_worker_is_noticed_and_a_living_one_keeps_its_job(project, clock):
    jobs.enqueue(project, "test", 1)
    Job.objects.update(state="running", seen_at=timezone.now())
    workers.announce(["celery"])
    assert workers.is_due("a chore", AN_HOUR / 2)
    clock.shift(-AN_HOUR)

    jobs.requeue_lost_jobs()
    assert not is_queued("test")
    assert workers.is_due("a chore", AN_HOUR / 2)

    clock.shift(2 * jobs.SILENCE)
    jobs.requeue_lost_jobs()
    assert is_queued("test")
    assert not workers.listens_on("celery")


def test_a_rate_limit_does_not_last_longer(settings, clock):
    settings.PEOPLE_PER_ADDRESS = 1
    allowance = rate_limits.wrong_links("an address of this test")
    for _ in range(2):
        allowance.spend()
        with pytest.raises(rate_limits.RateLimited):
            allowance.spend()
        clock.shift(-AN_HOUR)


def test_celerys_beat_sends_sweeps(clock, monkeypatch):
    sent, elapsed = [], [time.monotonic()]
    monkeypatch.setattr(time, "monotonic", lambda: elapsed[0])
    monkeypatch.setattr(Scheduler, "producer", None)
    monkeypatch.setattr(Scheduler, "apply_entry", lambda _, entry, **__: sent.append(entry.name))
    beat = Scheduler(app)
    for _ in range(3):
        beat.tick()
        clock.shift(-AN_HOUR)
        elapsed[0] += SWEEP_SECONDS
        beat.tick()
    assert sent == ["sweep"] * 3
