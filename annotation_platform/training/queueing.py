"""Which worker a model's job goes to, and whether one is there."""

from importlib.util import find_spec

from django.conf import settings
from django.utils import timezone

from annotation_platform.projects import jobs
from annotation_platform.projects.models import Job, Project
from annotation_platform.projects.workers import listens_on

TRAIN_JOB = "train model"
CHECK_JOB = "check labels"
PICK_JOB = "pick listings"
PREDICT_JOB = "predict"

_CRF_LANE = "crf"


def enqueue(project: Project, kind: str, subject_id: int, *, encoder: bool) -> Job:
    """Queue a training job.

    CRFs share one lane on the ordinary workers, so they never fill them.
    """
    if encoder:
        return jobs.enqueue(project, kind, subject_id, queue=Job.Queue.TRAINING)
    return jobs.enqueue(project, kind, subject_id, lane=_CRF_LANE)


def end_cancelled_waits() -> None:
    """End cancelled jobs that have not begun: they may wait hours, and have nothing to undo."""
    kinds = (TRAIN_JOB, CHECK_JOB, PICK_JOB, PREDICT_JOB)
    waiting = Job.objects.filter(kind__in=kinds, state=Job.State.QUEUED, cancel_requested=True)
    if waiting.exists():  # on SQLite, even an update of nothing takes the write lock
        waiting.update(state=Job.State.CANCELLED, finished_at=timezone.now())


def encoder_obstacle() -> str:
    """Why no encoder can be trained or asked now; empty if one can."""
    if not listens_on(Job.Queue.TRAINING):
        start = "celery --app worker.app worker --queues training --concurrency 1"
        how = f"`{start}`" if settings.REDIS_URL else "`crowdspan run`"
        return (
            f"No training worker is listening, so work for an encoder waits. Start one with {how}."
        )
    if not settings.REDIS_URL and not (find_spec("torch") and find_spec("transformers")):
        return "Encoders need torch: `pip install 'crowdspan[training]'`, then restart."
    return ""
