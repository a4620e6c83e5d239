"""The ledger. Money is reserved for a subject before it is promised, and paid at most once.

The budget's lock comes after those of the slots, and before the batch's.
"""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.db.models import Model, Sum

from annotation_platform.crowd.models import ZERO, Assignment, Batch, Budget, Freeze, LedgerEntry
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Project

EARMARK = "earmark"
"""What publishing sets aside for a batch. Its rewards draw on this first."""
FROZEN = "Spending is frozen after a restore, until the operator has reconciled the books."
_Kind = LedgerEntry.Kind
_PLAY_MONEY = Decimal(1_000_000)


class OverBudget(Refusal):
    pass


@dataclass(frozen=True)
class Totals:
    cap: Decimal
    reserved: Decimal
    paid: Decimal
    fees: Decimal

    @property
    def spent(self) -> Decimal:
        return self.paid + self.fees

    @property
    def available(self) -> Decimal:
        return self.cap - self.reserved - self.spent


def subject_of(row: Model) -> str:
    return f"{row._meta.model_name} {row.pk}"


def totals(project: Project, *, real: bool = True) -> Totals:
    sums = project.ledger.filter(real=real).aggregate(Sum("reserved"), Sum("paid"), Sum("fee"))
    return Totals(_cap(project.pk), *(amount or ZERO for amount in sums.values()))


def reserved_for(batch: Batch, subject: str) -> Decimal:
    return batch.ledger.filter(subject=subject).aggregate(sum=Sum("reserved"))["sum"] or ZERO


def is_frozen() -> bool:
    return Freeze.objects.exists()


def lock_budget(project_id: int) -> Budget:
    budget = Budget.objects.select_for_update(no_key=True).filter(project_id=project_id).first()
    if budget is None:
        raise OverBudget("This project has no budget yet. Set one first.")
    return budget


def available_to(batch: Batch) -> Decimal:
    """A batch in play money has the whole cap to itself, and needs none to have been set."""
    cap = _cap(batch.project_id) or (ZERO if batch.is_live else _PLAY_MONEY)
    return max(cap - _committed(batch), ZERO)


@transaction.atomic
def reserve(
    batch: Batch,
    subject: str,
    amount: Decimal,
    *,
    owed: bool = False,
    on_top: bool = False,
    assignment: Assignment | None = None,
) -> None:
    """Make `amount` the subject's whole reservation, so that repeating the call changes nothing.

    Only what is `owed` already may pass the cap: work that was done has to be paid. What comes
    `on_top` leaves the earmark alone, which the batch needs in order to finish.
    """
    budget = lock_budget(batch.project_id)
    change = amount - reserved_for(batch, subject)
    if not change or _was_paid(batch, subject):
        return
    if change > 0 and not owed:
        if batch.is_live and is_frozen():
            raise OverBudget(FROZEN)
        draws = subject != EARMARK and not on_top
        drawn = min(change, reserved_for(batch, EARMARK)) if draws else ZERO
        if change > drawn and change - drawn > (available := available_to(batch)):
            raise OverBudget(
                f"This needs {change - drawn} {budget.currency} more, and the budget has "
                f"{available} left."
            )
        if drawn:
            _append(budget, batch, _Kind.RELEASE, EARMARK, reserved=-drawn)
    kind = _Kind.RESERVATION if change > 0 else _Kind.RELEASE
    _append(budget, batch, kind, subject, reserved=change, assignment=assignment)


@transaction.atomic
def record_payment(
    assignment: Assignment, kind: str, subject: str, paid: Decimal, fee: Decimal
) -> bool:
    """Turn the subject's reservation into its payment. False if that was recorded before."""
    batch = assignment.batch
    budget = lock_budget(batch.project_id)
    if _was_paid(batch, subject):
        return False
    freed = -reserved_for(batch, subject)
    _append(budget, batch, kind, subject, reserved=freed, paid=paid, fee=fee, assignment=assignment)
    return True


def _cap(project_id: int) -> Decimal:
    budget = Budget.objects.filter(project_id=project_id)
    return budget.values_list("cap", flat=True).first() or ZERO


def _was_paid(batch: Batch, subject: str) -> bool:
    return batch.ledger.filter(subject=subject, kind__in=[_Kind.REWARD, _Kind.BONUS]).exists()


def _committed(batch: Batch) -> Decimal:
    real = LedgerEntry.objects.filter(project_id=batch.project_id, real=True)
    book = real if batch.is_live else batch.ledger.all()
    return book.values_list("committed", flat=True).last() or ZERO


def _append(budget: Budget, batch: Batch, kind: str, subject: str, **fields: Any) -> None:
    entry = LedgerEntry(
        project_id=batch.project_id,
        batch=batch,
        real=batch.is_live,
        kind=kind,
        subject=subject,
        currency=budget.currency,
        **fields,
    )
    entry.committed = _committed(batch) + entry.reserved + entry.paid + entry.fee
    entry.save()
