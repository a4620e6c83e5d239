"""Deciding many assignments at once: first they are counted, then a person confirms."""

from contextlib import suppress
from dataclasses import dataclass

from django.db import transaction
from django.db.models import F, QuerySet

from annotation_platform.consensus.annotators import flagged_annotators
from annotation_platform.consensus.models import BulkDecision
from annotation_platform.crowd.approval.decisions import (
    approve_assignment,
    check_rejection,
    reject_assignment,
)
from annotation_platform.crowd.approval.queue import approval_queue, waiting_assignments
from annotation_platform.crowd.models import Annotator, Assignment, Batch
from annotation_platform.db.locks import locked
from annotation_platform.marketplaces.bulk_pay import Stakes, stakes_of
from annotation_platform.projects import audit, jobs
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.models import Project, User
from annotation_platform.spans.errors import InputError

JOB = "decide assignments"
MOST_WITHOUT_JOB = 20


def count_waiting(
    project: Project,
    *,
    batch: Batch | None = None,
    annotator: Annotator | None = None,
    only_the_rest: bool = False,
) -> BulkDecision:
    """Fix which assignments a decision would reach. Those that come later are not among them.

    The rest is what is not in the approval queue, not malformed and not by a flagged annotator.
    """
    if batch is None and annotator is None:
        raise InputError("Choose a batch or an annotator.")
    waiting = waiting_assignments(project, batch, annotator)
    ids = list(waiting.values_list("pk", flat=True))
    if ids and only_the_rest and not (ids := _beyond_doubt(project, waiting)):
        raise Refusal("All that waits here is in the approval queue, flagged or malformed.")
    if not ids:
        raise Refusal("No assignment here waits for a decision.")
    return project.bulk_decisions.create(batch=batch, annotator=annotator, assignment_ids=ids)


def _beyond_doubt(project: Project, waiting: QuerySet[Assignment]) -> list[int]:
    flagged = flagged_annotators(project)
    queued = set(approval_queue(waiting, flagged))
    readable = waiting.filter(malformed="").values_list("pk", "annotator")
    return [pk for pk, author in readable if pk not in queued and author not in flagged]


@dataclass(frozen=True)
class BulkStakes(Stakes):
    in_queue: int
    """How many of them still wait in the approval queue."""
    flagged: list[Annotator]


def bulk_stakes(bulk: BulkDecision) -> BulkStakes:
    """All that a person should know before they confirm."""
    counted, flagged = set(bulk.assignment_ids), flagged_annotators(bulk.project)
    waiting = waiting_assignments(bulk.project, bulk.batch, bulk.annotator)
    authors = {author for pk, author in waiting.values_list("pk", "annotator") if pk in counted}
    people = bulk.project.annotators.select_related("identity")
    return BulkStakes(
        **vars(stakes_of(counted)),
        in_queue=len(counted.intersection(approval_queue(waiting, flagged))),
        flagged=list(people.filter(pk__in=authors & flagged)),
    )


def confirm_decision(
    bulk: BulkDecision, actor: User, *, decision: str, reason: str = "", category: str = ""
) -> BulkDecision:
    if decision not in BulkDecision.Decision.values:
        raise InputError("Choose to approve or to reject.")
    if decision == BulkDecision.Decision.APPROVE:
        reason = category = ""
    else:
        reason = check_rejection(reason, category)
    with transaction.atomic():
        bulk = locked(bulk)
        if bulk.decision:
            raise Refusal(f"This bulk decision was already confirmed: {bulk.decision}.")
        bulk.decision, bulk.decided_by = decision, actor
        bulk.reason, bulk.category = reason, category
        if bulk.count > MOST_WITHOUT_JOB:
            bulk.job = jobs.enqueue(bulk.project, JOB, bulk.pk)
        bulk.save()
        detail = {"bulk": bulk.pk, "decision": decision, "count": bulk.count}
        audit.record(bulk.project, actor, "bulk decision", **detail)
    if bulk.job is None:
        carry_out(bulk.pk, lambda share: None)
        bulk.refresh_from_db()
    return bulk


def carry_out(bulk_id: int, progress: Progress) -> None:
    bulk = BulkDecision.objects.select_related("decided_by").get(pk=bulk_id)
    for done, pk in enumerate(bulk.assignment_ids):
        progress(done / bulk.count)
        with suppress(Refusal):  # a reviewer's own work goes on waiting for someone else
            _decide_if_waiting(bulk, Assignment.objects.select_related("annotator").get(pk=pk))


@transaction.atomic
def _decide_if_waiting(bulk: BulkDecision, assignment: Assignment) -> None:
    """What someone decided since the count stands: an approval here would overturn a rejection."""
    locked(assignment.annotator)  # the order of locks is in `crowd.slots`
    if locked(assignment).state != Assignment.State.SUBMITTED:
        return
    if bulk.decision == BulkDecision.Decision.APPROVE:
        approve_assignment(assignment, bulk.decided_by)
    else:
        reject_assignment(assignment, bulk.decided_by, reason=bulk.reason, category=bulk.category)
    BulkDecision.objects.filter(pk=bulk.pk).update(decided=F("decided") + 1)
