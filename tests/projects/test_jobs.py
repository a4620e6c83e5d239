import pytest
from django.utils import timezone

from annotation_platform.projects import jobs
from annotation_platform.projects.job_runner import MAX_ATTEMPTS, JobKind, run_job
from annotation_platform.projects.models import Job
from annotation_platform.spans.errors import InputError


@pytest.fixture
def job(project):
    return jobs.enqueue(project, "test", 7)


def run(job, body=lambda progress: None):
    events = []

    def work(subject, progress):
        events.append("run")
        body(progress)

    run_job(job.pk, {"test": JobKind(work, lambda subject: events.append("undo"))})
    job.refresh_from_db()
    return events


def fall_silent(job):
    Job.objects.filter(pk=job.pk).update(seen_at=timezone.now() - 2 * jobs.SILENCE)
    jobs.requeue_lost_jobs()


def test_a_job_delivered_twice_runs_once(job):
    assert run(job) + run(job) == ["run"]
    assert (job.state, job.progress) == ("done", 1)


def test_a_waiting_job_is_not_queued_again(project, job):
    assert jobs.enqueue(project, "test", 7) == job


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (InputError("bad", file="a.csv", line=3), "a.csv, line 3: bad"),
        (KeyError("s3cret"), "KeyError"),
    ],
)
def test_a_failure_is_undone_and_explained(job, error, shown):
    def fail(progress):
        raise error

    assert run(job, fail) == ["run", "undo"]
    assert job.state == "failed"
    assert shown in job.error
    assert "s3cret" not in job.error


def test_cancelling_stops_at_the_next_progress(job):
    assert run(job, lambda progress: (jobs.cancel_job(job), progress(0.5))) == ["run", "undo"]
    assert job.state == "cancelled"


def test_a_lane_runs_one_job_at_a_time(project, job):
    neighbour, meanwhile = jobs.enqueue(project, "test", 8, lane=job.lane), []
    run(job, lambda progress: meanwhile.append(run(neighbour)))
    assert meanwhile == [[]]
    assert run(neighbour) == ["run"]


def test_the_sweep_requeues_the_job_of_a_dead_worker(job):
    Job.objects.update(state="running", attempts=1)
    jobs.requeue_lost_jobs()
    assert run(job) == []
    fall_silent(job)
    assert run(job) == ["run"]


def test_a_worker_that_was_given_up_does_not_undo_its_successor(job):
    assert run(job, lambda progress: (fall_silent(job), run(job), progress(0.5))) == ["run"]
    assert (job.state, job.attempts) == ("done", 2)


def test_a_job_that_keeps_killing_workers_fails(job):
    Job.objects.update(attempts=MAX_ATTEMPTS)
    assert run(job) == ["undo"]
    assert "died" in job.error


def test_a_job_ends_even_if_it_cannot_be_undone(job):
    def fail(*arguments):
        raise OSError

    run_job(job.pk, {"test": JobKind(fail, fail)})
    assert Job.objects.get().state == "failed"
