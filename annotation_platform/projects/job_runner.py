"""Running one job: once at a time however often it is delivered, and again if its worker dies."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation_platform.db import faults
from annotation_platform.projects import jobs
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Job
from annotation_platform.spans.errors import InputError

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3

Progress = Callable[[float], None]
"""Reports the share done, and raises where the job must stop."""


@dataclass(frozen=True)
class JobKind:
    run: Callable[[int, Progress], None]
    """Takes the subject's id. It must be safe to run again after stopping anywhere."""
    undo: Callable[[int], None] | None = None
    """Clears what a failed or cancelled run left."""


class StepAside(Exception):
    """Raised by a long job, to be queued again behind those that wait."""


class _Stopped(Exception):
    """Cancelled, or handed to another worker because this one fell silent."""


def run_job(job_id: int, kinds: Mapping[str, JobKind]) -> None:
    job = _claim(job_id)
    if job is None:
        return
    kind = kinds[job.kind]
    with _heartbeat(job):
        state, error = _attempt(job, kind)
        if (
            state in (Job.State.FAILED, Job.State.CANCELLED)
            and kind.undo
            and _this_attempt(job).exists()
        ):
            try:
                kind.undo(job.subject_id)
            except Exception:  # the job must end all the same, or it would hold its lane for ever
                logger.exception("Job %s (%s) could not be undone", job.pk, job)
        _record_end(job, state, error)
    if following := jobs.runnable_jobs().filter(lane=job.lane).first():
        jobs.deliver(following)


def _claim(job_id: int) -> Job | None:
    # The constraint on lanes refuses the claim while a neighbour runs; that one delivers us next.
    with suppress(IntegrityError), transaction.atomic():
        job = Job.objects.select_for_update().filter(pk=job_id, state=Job.State.QUEUED).first()
        if job is not None:
            job.state, job.attempts = Job.State.RUNNING, job.attempts + 1
            job.started_at = job.seen_at = timezone.now()
            job.save()
        return job
    return None


def _attempt(job: Job, kind: JobKind) -> tuple[Job.State, str]:
    def progress(share: float) -> None:
        if not _this_attempt(job).filter(cancel_requested=False).update(progress=share):
            raise _Stopped

    if job.attempts > MAX_ATTEMPTS:
        return Job.State.FAILED, f"The worker died {MAX_ATTEMPTS} times here. Is memory short?"
    try:
        progress(0)
        kind.run(job.subject_id, progress)
    except StepAside:
        return Job.State.QUEUED, ""
    except _Stopped:
        return Job.State.CANCELLED, ""
    except (InputError, Refusal) as error:
        return Job.State.FAILED, str(error)
    except Exception as error:
        logger.exception("Job %s (%s) failed", job.pk, job)
        if fault := faults.fault_behind(error):
            return Job.State.FAILED, fault.text
        return Job.State.FAILED, f"Unexpected {type(error).__name__}. The server log has more."
    return Job.State.DONE, ""


def _record_end(job: Job, state: Job.State, error: str) -> None:
    """Waits out a full disk or a busy database. Otherwise the job would be taken for dead."""
    columns: dict[str, object] = {"finished_at": timezone.now()}
    if state == Job.State.DONE:
        columns["progress"] = 1
    elif state == Job.State.QUEUED:
        columns = {"attempts": 0, "seen_at": timezone.now()}
    while True:
        try:
            _this_attempt(job).update(state=state, error=error, **columns)
            return
        except DatabaseError as failure:
            if faults.fault_behind(failure) not in (faults.BUSY, faults.DISK_FULL):
                raise
        time.sleep(jobs.HEARTBEAT.total_seconds())


def _this_attempt(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(
        pk=job.pk, state=Job.State.RUNNING, attempts=job.attempts, started_at=job.started_at
    )


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(jobs.HEARTBEAT.total_seconds()):
            with suppress(DatabaseError):  # the next beat tries again
                _this_attempt(job).update(seen_at=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
