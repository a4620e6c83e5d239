"""The ledger. Money is reserved for a subject before it is promised, and paid at most once.

The budget's lock comes after those of the slots, and before the batch's.
"""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Exists, Model, Q, QuerySet, Subquery, Sum

from annotation_platform.crowd.models import ZERO, Assignment, Batch, Budget, Freeze, LedgerEntry
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Project
from annotation_platform.projects.prepared import first, insert_all, prepared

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


class _Books(NamedTuple):
    """All that a new entry depends on. One query reads it, since others wait meanwhile."""

    held: Decimal
    is_paid: bool
    earmark: Decimal
    committed: Decimal
    is_frozen: bool


def subject_of(row: Model) -> str:
    return f"{row._meta.model_name} {row.pk}"


def totals(project: Project, *, real: bool = True) -> Totals:
    book = LedgerEntry.objects.filter(batch__in=list(project.batches.all()), real=real)
    sums = book.aggregate(Sum("reserved"), Sum("paid"), Sum("fee"))
    return Totals(_cap(project.pk), *(amount or ZERO for amount in sums.values()))


def reserved_for(batch: Batch, subject: str) -> Decimal:
    return first(_held(batch.pk, subject)) or ZERO


def is_frozen() -> bool:
    return Freeze.objects.exists()


def lock_budget(project_id: int) -> Budget:
    budget = first(_lock_budget(project_id))
    if budget is None:
        raise OverBudget("This project has no budget yet. Set one first.")
    return budget


def available_to(batch: Batch) -> Decimal:
    """A batch in play money has the whole cap to itself, and needs none to have been set."""
    cap = _cap(batch.project_id) or (ZERO if batch.is_live else _PLAY_MONEY)
    return max(cap - _books(batch, EARMARK).committed, ZERO)


def reserve_in_transaction(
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
    books = _books(batch, subject)
    if not (change := amount - books.held) or books.is_paid:
        return
    entries = []
    if change > 0 and not owed:
        if batch.is_live and books.is_frozen:
            raise OverBudget(FROZEN)
        if batch.is_live and batch.is_remote and not budget.may_use_accounts:
            raise OverBudget(NOT_ALLOWED)
        earmark = books.earmark if subject != EARMARK and not on_top else ZERO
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
    _append(budget, batch, books.committed, *entries, own)


reserve = transaction.atomic(reserve_in_transaction)


@transaction.atomic
def record_payment(
    assignment: Assignment, kind: str, subject: str, paid: Decimal, fee: Decimal
) -> bool:
    """Turn the subject's reservation into its payment. False if that was recorded before."""
    batch = assignment.batch
    budget = lock_budget(batch.project_id)
    books = _books(batch, subject)
    if books.is_paid:
        return False
    amounts = {"reserved": -books.held, "held": ZERO, "paid": paid, "fee": fee}
    entry = LedgerEntry(kind=kind, subject=subject, assignment=assignment, **amounts)
    _append(budget, batch, books.committed, entry)
    return True


def _cap(project_id: int) -> Decimal:
    budget = Budget.objects.filter(project_id=project_id)
    return budget.values_list("cap", flat=True).first() or ZERO


@prepared
def _lock_budget(project_id: int) -> QuerySet[Budget]:
    return Budget.objects.select_for_update(no_key=True).filter(project_id=project_id)


def _books(batch: Batch, subject: str) -> _Books:
    [row] = _last_figures(batch.project_id, batch.pk, subject, real=batch.is_live)
    held, kind, earmark, committed, frozen = row
    is_paid = kind in (_Kind.REWARD, _Kind.BONUS)
    return _Books(held or ZERO, is_paid, earmark or ZERO, committed or ZERO, frozen)


@prepared
def _last_figures(
    project_id: int, batch_id: int, subject: str, *, real: bool
) -> QuerySet[Batch, tuple[Any, ...]]:
    """A subject's last entry tells all about it, since none follows a payment."""
    book = LedgerEntry.objects.filter(
        Q(project=project_id, real=True) if real else Q(batch=batch_id)
    )
    return Batch.objects.filter(pk=batch_id).values_list(
        Subquery(_last("held", batch_id, subject)),
        Subquery(_last("kind", batch_id, subject)),
        Subquery(_last("held", batch_id, EARMARK)),
        Subquery(book.order_by("-pk").values("committed")[:1]),
        Exists(Freeze.objects.all()),
    )


@prepared
def _held(batch_id: int, subject: str) -> QuerySet[LedgerEntry, Decimal]:
    return _last("held", batch_id, subject)


def _last(field: str, batch_id: int, subject: str) -> QuerySet[LedgerEntry, Any]:
    # As a range, or PostgreSQL would look for a frequent subject by walking the whole ledger.
    entries = LedgerEntry.objects.filter(batch=batch_id, subject__range=(subject, subject))
    return entries.order_by("-subject", "-pk").values_list(field, flat=True)[:1]


def _append(budget: Budget, batch: Batch, committed: Decimal, *entries: LedgerEntry) -> None:
    for entry in entries:
        committed += entry.reserved + entry.paid + entry.fee
        entry.project_id, entry.batch, entry.real = batch.project_id, batch, batch.is_live
        entry.committed, entry.currency = committed, budget.currency
    insert_all(entries)
