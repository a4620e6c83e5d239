"""An assignment's reward: reserved from its lease for as long as it could still become due."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotation_platform.crowd import ledger
from annotation_platform.crowd.models import ZERO, Assignment, LedgerEntry
from annotation_platform.projects import audit

LATE_WORK_WINDOW = timedelta(hours=24)
"""How long an expired lease keeps its reservation, since late work is paid too."""
OVERTURN_WINDOW = timedelta(days=30)
"""From the submit. MTurk sets it, and the other marketplaces follow it."""


def reserve_reward(assignment: Assignment, *, owed: bool) -> None:
    """The caller has locked the assignment, or has just made it."""
    batch, subject = assignment.batch, ledger.subject_of(assignment)
    cost = assignment.reward + assignment.fee
    # Most submits find theirs reserved, and need not queue for the budget's lock.
    if assignment.reward and not (owed and ledger.reserved_for(batch, subject) == cost):
        ledger.reserve_in_transaction(batch, subject, cost, owed=owed, assignment=assignment)


@transaction.atomic
def record_reward(assignment: Assignment) -> None:
    """Call it when the money has moved, as often as you learn of that."""
    subject, amounts = ledger.subject_of(assignment), (assignment.reward, assignment.fee)
    kind = LedgerEntry.Kind.REWARD
    if assignment.reward and ledger.record_payment(assignment, kind, subject, *amounts):
        detail = {"assignment": assignment.pk, "reward": str(amounts[0]), "fee": str(amounts[1])}
        audit.record(assignment.batch.project, None, "reward paid", **detail)


def release_lapsed_rewards() -> None:
    lapsed = Assignment.objects.filter(reserved_until__lt=timezone.now())
    for assignment in lapsed.select_related("batch"):
        with transaction.atomic():
            if lapsed.filter(pk=assignment.pk).update(reserved_until=None) and assignment.reward:
                subject = ledger.subject_of(assignment)
                ledger.reserve(assignment.batch, subject, ZERO, assignment=assignment)
