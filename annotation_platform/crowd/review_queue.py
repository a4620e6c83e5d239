"""Which submitted assignments a reviewer should look at, and in which order."""

from collections import Counter
from collections.abc import Collection

from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from annotation_platform.crowd.models import Annotator, Assignment, Batch
from annotation_platform.projects.models import Project

NEWCOMER_ASSIGNMENTS = 3
USUAL_SHARE = 0.1
FLAGGED_SHARE = 0.5


def waiting_assignments(
    project: Project, batch: Batch | None = None, annotator: Annotator | None = None
) -> QuerySet[Assignment]:
    waiting = Assignment.objects.filter(batch__project=project, state=Assignment.State.SUBMITTED)
    if batch is not None:
        waiting = waiting.filter(batch=batch)
    return waiting if annotator is None else waiting.filter(annotator=annotator)


def review_queue(waiting: QuerySet[Assignment], flagged: Collection[int]) -> list[int]:
    """The ids of a sample of `waiting`. Deciding one brings no other into it, so it runs out.

    It holds everyone's first few, their first in each batch, and a share of the rest. Annotators
    take turns: the flagged, then those of whom the least has been seen.
    """
    wanted = set(waiting.values_list("pk", flat=True))
    history = Assignment.objects.filter(
        annotator__in=waiting.values("annotator"), submitted_at__isnull=False
    ).order_by("submitted_at", "pk")
    submitted: Counter[int] = Counter()
    turns: Counter[int] = Counter()
    met, queue = set(), []
    for pk, annotator, batch in history.values_list("pk", "annotator_id", "batch_id"):
        submitted[annotator] += 1
        is_new = submitted[annotator] <= NEWCOMER_ASSIGNMENTS or (annotator, batch) not in met
        met.add((annotator, batch))
        if is_new or _lot(pk) < (FLAGGED_SHARE if annotator in flagged else USUAL_SHARE):
            turns[annotator] += 1
            if pk in wanted:
                queue.append((annotator not in flagged, turns[annotator], pk))
    return [pk for *_, pk in sorted(queue)]


def _lot(assignment_id: int) -> float:
    """From 0 to 1: always the same, but no annotator can tell which work will be looked at."""
    digest = salted_hmac("review queue", str(assignment_id), algorithm="sha256").digest()
    return int.from_bytes(digest[:4]) / 2**32
