"""Setting a project's budget."""

from decimal import Decimal

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from annotation_platform.crowd import ledger
from annotation_platform.crowd.models import ZERO, AmountField, Budget, LedgerEntry
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Project, User


def budget_of(project: Project) -> Budget:
    """Where none is set, an unsaved one that allows nothing."""
    return Budget.objects.filter(project=project).first() or Budget(cap=ZERO)


def projects_to_fund(user: User) -> QuerySet[Project]:
    """The operator sets every project's budget, without being a member who sees its data."""
    if not user.is_operator:
        raise PermissionDenied("Only the operator decides who spends from their accounts.")
    newest = LedgerEntry.objects.filter(project=OuterRef("pk"), real=True).order_by("-id")
    committed = Coalesce(Subquery(newest.values("committed")[:1]), 0, output_field=AmountField())
    return Project.objects.select_related("budget").annotate(committed=committed)


@transaction.atomic
def set_budget(
    project: Project,
    actor: User,
    *,
    cap: Decimal,
    currency: str | None = None,
    may_use_accounts: bool | None = None,
) -> Budget:
    """What is None stays as it is."""
    Budget.objects.get_or_create(project=project, defaults={"cap": 0})
    budget = ledger.lock_budget(project.pk)
    before = (budget.cap, budget.currency, budget.may_use_accounts)
    budget.cap, budget.currency = cap, (currency or budget.currency).upper()
    if may_use_accounts is not None:
        budget.may_use_accounts = may_use_accounts
    budget.full_clean()
    _check_change(budget, actor, *before)
    budget.save()
    detail = {"cap": str(budget), "may_use_accounts": budget.may_use_accounts}
    audit.record(project, actor, "budget set", **detail)
    return budget


def _check_change(
    budget: Budget, actor: User, old_cap: Decimal, old_currency: str, could_use_accounts: bool
) -> None:
    widened = budget.cap > old_cap or budget.currency != old_currency or not could_use_accounts
    if budget.may_use_accounts and widened and not actor.is_operator:
        raise Refusal("Only the operator can let a project spend more from their accounts.")
    if budget.currency != old_currency and budget.project.ledger.filter(real=True).exists():
        raise Refusal(f"The ledger has entries in {old_currency}, so the currency is fixed.")
    totals = ledger.totals(budget.project)
    if budget.cap < min(old_cap, committed := totals.reserved + totals.spent):
        raise Refusal(
            f"{committed} {old_currency} is spent or reserved. Close a batch to free some."
        )
