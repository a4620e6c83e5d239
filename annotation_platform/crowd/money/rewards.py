"""An assignment's reward: reserved from its lease for as long as it could still become due."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotation_platform.crowd.models import ZERO, Assignment, Debt, LedgerEntry
from annotation_platform.crowd.money import ledger
from annotation_platform.crowd.money.currencies import with_decimals
from annotation_platform.projects import audit

LATE_WORK_WINDOW = timedelta(hours=24)
"""How long an expired lease keeps its reservation, since late work is paid too."""
OVERTURN_WINDOW = timedelta(days=30)
"""From the submit. MTurk sets it, and the other marketplaces follow it."""


def reserve_reward(assignment: Assignment, *, owed: bool) -> None:
    """Reserve an assignment's reward. The caller has locked the assignment, or just created it."""
    batch, subject = assignment.batch, ledger.subject_of(assignment)
    cost = assignment.reward + assignment.fee
    # Most submits find theirs reserved, and need not queue for the budget's lock.
    if assignment.reward and not (owed and ledger.reserved_for(batch, subject) == cost):
        ledger.reserve_in_transaction(batch, subject, cost, owed=owed, assignment=assignment)


def require_reserved(assignment: Assignment) -> None:
    """Refuse to pay late work while its reward fits neither the cap nor the batch's limit."""
    if assignment.reward and assignment.debts.exists():
        ledger.settle_debts(assignment.debts.all())
        if debt := assignment.debts.first():
            cause = ledger.shortage(assignment.batch, debt.amount, owed=True)
            raise ledger.OverBudget(f"This work came after its reservation had lapsed. {cause}")


@transaction.atomic
def record_reward(assignment: Assignment) -> None:
    """Record a reward in the ledger once it is paid. Recording it again changes nothing.

    At our own link, this entry is itself what moves the money, and so it can be refused.
    """
    if not assignment.reward:
        return
    if not assignment.batch.is_remote:
        require_reserved(assignment)
    subject, amounts = ledger.subject_of(assignment), (assignment.reward, assignment.fee)
    if entry := ledger.record_payment(assignment, LedgerEntry.Kind.REWARD, subject, *amounts):
        reward, fee = (str(with_decimals(amount, entry.currency)) for amount in amounts)
        detail = {"assignment": assignment.pk, "reward": reward, "fee": fee}
        audit.record(assignment.batch.project, None, "reward paid", **detail)


def release_lapsed_rewards() -> None:
    """Free the rewards that can no longer become due, and give what is free to late work."""
    lapsed = Assignment.objects.filter(reserved_until__lt=timezone.now())
    for assignment in lapsed.select_related("batch"):
        with transaction.atomic():
            if lapsed.filter(pk=assignment.pk).update(reserved_until=None) and assignment.reward:
                subject = ledger.subject_of(assignment)
                ledger.reserve(assignment.batch, subject, ZERO, assignment=assignment)
    ledger.settle_debts(Debt.objects.all())
