"""The ledger. Money is reserved for a subject before it is promised, and paid at most once.

The budget's lock comes after those of the slots, and before the batch's.
"""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from django.db import transaction
from django.db.models import Model, Sum

from annotation_platform.crowd.models import ZERO, Assignment, Batch, Budget, Freeze, LedgerEntry
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Project

EARMARK = "earmark"
"""What publishing sets aside for a batch. Its rewards draw on this first."""
FROZEN = "Spending is frozen after a restore, until the operator has reconciled the books."
NOT_ALLOWED = "The operator has not allowed this project to spend from their accounts."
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


class _Account(NamedTuple):
    held: Decimal
    is_paid: bool


def subject_of(row: Model) -> str:
    return f"{row._meta.model_name} {row.pk}"


def totals(project: Project, *, real: bool = True) -> Totals:
    book = LedgerEntry.objects.filter(batch__in=list(project.batches.all()), real=real)
    sums = book.aggregate(Sum("reserved"), Sum("paid"), Sum("fee"))
    return Totals(_cap(project.pk), *(amount or ZERO for amount in sums.values()))


def reserved_for(batch: Batch, subject: str) -> Decimal:
    return _account(batch, subject).held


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
    account = _account(batch, subject)
    if not (change := amount - account.held) or account.is_paid:
        return
    entries = []
    if change > 0 and not owed:
        if batch.is_live and is_frozen():
            raise OverBudget(FROZEN)
        if batch.is_live and batch.is_remote and not budget.may_use_accounts:
            raise OverBudget(NOT_ALLOWED)
        earmark = reserved_for(batch, EARMARK) if subject != EARMARK and not on_top else ZERO
        drawn = min(change, earmark)
        if change > drawn and change - drawn > (available := available_to(batch)):
            raise OverBudget(
                f"This needs {change - drawn} {budget.currency} more, and the budget has "
                f"{available} left."
            )
        if drawn:
            left = earmark - drawn
            entries = [LedgerEntry(kind=_Kind.RELEASE, subject=EARMARK, reserved=-drawn, held=left)]
    kind = _Kind.RESERVATION if change > 0 else _Kind.RELEASE
    own = LedgerEntry(
        kind=kind, subject=subject, reserved=change, held=amount, assignment=assignment
    )
    _append(budget, batch, *entries, own)


@transaction.atomic
def record_payment(
    assignment: Assignment, kind: str, subject: str, paid: Decimal, fee: Decimal
) -> bool:
    """Turn the subject's reservation into its payment. False if that was recorded before."""
    batch = assignment.batch
    budget = lock_budget(batch.project_id)
    account = _account(batch, subject)
    if account.is_paid:
        return False
    amounts = {"reserved": -account.held, "held": ZERO, "paid": paid, "fee": fee}
    _append(
        budget, batch, LedgerEntry(kind=kind, subject=subject, assignment=assignment, **amounts)
    )
    return True


def _cap(project_id: int) -> Decimal:
    budget = Budget.objects.filter(project_id=project_id)
    return budget.values_list("cap", flat=True).first() or ZERO


def _account(batch: Batch, subject: str) -> _Account:
    """The subject's latest entry tells, since none follows a payment."""
    latest = batch.ledger.filter(subject=subject).values_list("held", "kind").last()
    held, kind = latest or (ZERO, "")
    return _Account(held, is_paid=kind in (_Kind.REWARD, _Kind.BONUS))


def _committed(batch: Batch) -> Decimal:
    real = LedgerEntry.objects.filter(project_id=batch.project_id, real=True)
    book = real if batch.is_live else batch.ledger.all()
    return book.values_list("committed", flat=True).last() or ZERO


def _append(budget: Budget, batch: Batch, *entries: LedgerEntry) -> None:
    committed = _committed(batch)
    for entry in entries:
        committed += entry.reserved + entry.paid + entry.fee
        entry.project_id, entry.batch, entry.real = batch.project_id, batch, batch.is_live
        entry.committed, entry.currency = committed, budget.currency
    LedgerEntry.objects.bulk_create(entries)
