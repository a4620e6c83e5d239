"""Whether background work is alive. Workers say so in the database, so no page waits for Redis."""

import logging
import threading
import time
from collections.abc import Collection
from datetime import timedelta

from django.db import Error, connection
from django.utils import timezone

from annotation_platform.db import faults
from annotation_platform.projects.clock import within
from annotation_platform.projects.jobs import HEARTBEAT, SILENCE
from annotation_platform.projects.models import Job, Pulse

logger = logging.getLogger(__name__)

_SWEEP = "the sweep"


def listens_on(queue: str) -> bool:
    return queue in _alive()


def worker_warnings() -> list[str]:
    """What is not running though it should be, and what follows from that."""
    if faults.full_folders():  # workers cannot even say that they are alive
        return ["The server's disk is full, so jobs cannot run."]
    alive = _alive()
    training = Job.objects.filter(queue=Job.Queue.TRAINING, state=Job.State.QUEUED)
    signs = {
        "No background worker is alive, so jobs wait.": Job.Queue.DEFAULT not in alive,
        "The sweep is not running, so no lease expires and no marketplace is synced.": (
            _SWEEP not in alive
        ),
        "A job waits on the training queue, where no worker listens.": (
            training.exists() and Job.Queue.TRAINING not in alive
        ),
    }
    return [text for text, holds in signs.items() if holds]


def keep_announcing(queues: Collection[str]) -> None:
    """Announce that these queues are served for as long as this process lives, even during jobs."""

    def repeat() -> None:
        while True:
            try:
                announce(queues)
            except Error as error:  # the next beat tries again
                logger.warning("This worker cannot say that it is alive: %s", error)
            connection.close()
            time.sleep(HEARTBEAT.total_seconds())

    threading.Thread(target=repeat, daemon=True).start()


def announce(names: Collection[str]) -> None:
    pulses = [Pulse(name=name, seen_at=timezone.now()) for name in sorted(names)]
    Pulse.objects.bulk_create(
        pulses, update_conflicts=True, unique_fields=["name"], update_fields=["seen_at"]
    )


def note_sweep() -> None:
    is_due(_SWEEP, HEARTBEAT)


def is_due(name: str, interval: timedelta) -> bool:
    """Whether the named periodic work is due, which is true once in each interval."""
    if Pulse.objects.filter(within("seen_at", interval), name=name).exists():
        return False
    announce([name])
    return True


def _alive() -> set[str]:
    recent = Pulse.objects.filter(within("seen_at", SILENCE))
    return set(recent.values_list("name", flat=True))
