"""Which worker a model's job goes to, and whether one is there."""

from importlib.util import find_spec

from django.conf import settings
from django.core.cache import cache
from django.db.models import F
from django.utils import timezone
from kombu.exceptions import OperationalError

from annotation_platform.projects import jobs
from annotation_platform.projects.models import Job, Project
from worker.app import app

TRAIN_JOB = "train model"
CHECK_JOB = "check labels"
PICK_JOB = "pick listings"
PREDICT_JOB = "predict"

_CRF_LANE = "crf"
_REPLY_SECONDS = 1
_REMEMBER_SECONDS = 10


def enqueue(project: Project, kind: str, subject_id: int, *, encoder: bool) -> Job:
    """CRFs need no special worker. They share a lane, so they never fill the ordinary ones."""
    if encoder:
        return jobs.enqueue(project, kind, subject_id, queue=Job.Queue.TRAINING)
    return jobs.enqueue(project, kind, subject_id, lane=_CRF_LANE)


def end_cancelled_waits() -> None:
    """A worker ends a cancelled job, but these may wait hours for one, and have nothing to undo."""
    kinds = (TRAIN_JOB, CHECK_JOB, PICK_JOB, PREDICT_JOB)
    waiting = Job.objects.filter(kind__in=kinds, state=Job.State.QUEUED, cancel_requested=True)
    if waiting.exists():  # on SQLite, even an update of nothing takes the write lock
        waiting.update(state=Job.State.CANCELLED, finished_at=timezone.now())


def training_worker() -> str:
    """ "idle", "busy" or "absent"; or "no-torch" for the built-in worker without the extra."""
    if not settings.REDIS_URL and not (find_spec("torch") and find_spec("transformers")):
        return "no-torch"
    running = Job.objects.filter(queue=Job.Queue.TRAINING, state=Job.State.RUNNING)
    if running.filter(seen_at__gt=timezone.now() - 2 * jobs.HEARTBEAT).exists():
        return "busy"
    if not settings.REDIS_URL:
        return "idle"
    listens = cache.get_or_set("training worker", _celery_worker_listens, _REMEMBER_SECONDS)
    return "idle" if listens else "absent"


def _celery_worker_listens() -> bool:
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            asked = app.control.inspect(timeout=_REPLY_SECONDS, connection=broker)
            replies = asked.active_queues() or {}
    except OperationalError:
        return False
    return any(queue["name"] == Job.Queue.TRAINING for own in replies.values() for queue in own)
