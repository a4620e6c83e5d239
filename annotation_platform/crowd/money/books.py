"""Reading where a batch's money stands. `ledger.py` alone writes it."""

from decimal import Decimal
from typing import Any, NamedTuple

from django.db.models import Exists, Q, QuerySet, Subquery, Sum

from annotation_platform.crowd.models import ZERO, Batch, Budget, Debt, Freeze, LedgerEntry
from annotation_platform.db.prepared import first, prepared

EARMARK = "earmark"
"""The subject for what publishing sets aside for a batch. Its rewards draw on this first."""
_PLAY_MONEY = Decimal(1_000_000)
_PAYMENTS = (LedgerEntry.Kind.REWARD, LedgerEntry.Kind.BONUS)


class Books(NamedTuple):
    """All that a new entry for one subject depends on. One query reads it, since others wait."""

    held: Decimal
    is_paid: bool
    is_debt: bool
    earmark: Decimal
    currency: str
    cap: Decimal
    committed: Decimal
    debts: Decimal
    limit: Decimal | None
    limit_used: Decimal | None
    debts_of_batch: Decimal
    is_frozen: bool

    def under_cap(self, *, owed: bool = False) -> Decimal:
        """The money left under the cap. Debts come first, unless the new amount is `owed` too."""
        return max(self.cap - self.committed - (ZERO if owed else self.debts), ZERO)

    def under_limit(self, *, owed: bool = False) -> Decimal:
        if self.limit is None or self.limit_used is None:
            return Decimal("Infinity")
        return max(self.limit - self.limit_used - (ZERO if owed else self.debts_of_batch), ZERO)

    def room(self, *, owed: bool = False) -> Decimal:
        return min(self.under_cap(owed=owed), self.under_limit(owed=owed))


def books_of(batch: Batch, subject: str) -> Books:
    """The batch's running totals. A batch in play money has the whole cap, and needs none set."""
    [row] = _last_figures(batch.project_id, batch.pk, subject, real=batch.is_live)
    held, kind, is_debt, earmark, currency, cap, is_set, *rest = row
    committed, debts, limit, used, debts_of_batch, is_frozen = rest
    return Books(
        held=held or ZERO,
        is_paid=kind in _PAYMENTS,
        is_debt=is_debt,
        earmark=earmark or ZERO,
        currency=currency or Budget().currency,
        cap=cap if is_set else ZERO if batch.is_live else _PLAY_MONEY,
        committed=committed or ZERO,
        debts=debts or ZERO,
        limit=limit,
        limit_used=None if limit is None else used or ZERO,
        debts_of_batch=debts_of_batch or ZERO,
        is_frozen=is_frozen,
    )


def held_for(batch_id: int, subject: str) -> Decimal:
    return first(_held(batch_id, subject)) or ZERO


@prepared
def _last_figures(
    project_id: int, batch_id: int, subject: str, *, real: bool
) -> QuerySet[Batch, tuple[Any, ...]]:
    """A subject's last entry tells all about it, since none follows a payment."""
    of_batch = Q(batch=batch_id)
    book = LedgerEntry.objects.filter(Q(project=project_id, real=True) if real else of_batch)
    of_project = Q(batch__project=project_id, batch__mode__in=Batch.REAL_MONEY_MODES)
    in_book = of_project if real else of_batch
    return Batch.objects.filter(pk=batch_id).values_list(
        Subquery(_last("held", batch_id, subject)),
        Subquery(_last("kind", batch_id, subject)),
        Exists(Debt.objects.filter(of_batch, subject=subject)),
        Subquery(_last("held", batch_id, EARMARK)),
        "project__budget__currency",
        "project__budget__cap",
        "project__budget__is_set",
        Subquery(book.order_by("-pk").values("committed")[:1]),
        _sum_of_debts(in_book),
        "spending_limit",
        Subquery(LedgerEntry.objects.filter(of_batch).order_by("-pk").values("limit_used")[:1]),
        _sum_of_debts(of_batch),
        Exists(Freeze.objects.all()),
    )


@prepared
def _held(batch_id: int, subject: str) -> QuerySet[LedgerEntry, Decimal]:
    return _last("held", batch_id, subject)


def _last(field: str, batch_id: int, subject: str) -> QuerySet[LedgerEntry, Any]:
    # As a range, or PostgreSQL would look for a frequent subject by walking the whole ledger.
    entries = LedgerEntry.objects.filter(batch=batch_id, subject__range=(subject, subject))
    return entries.order_by("-subject", "-pk").values_list(field, flat=True)[:1]


def _sum_of_debts(chosen: Q) -> Subquery:
    debts = Debt.objects.filter(chosen).order_by().values("batch__project")
    return Subquery(debts.annotate(total=Sum("amount")).values("total"))
