"""Bonuses that bring everyone up to an hourly rate. They go by typical time."""

from dataclasses import dataclass
from decimal import ROUND_UP, Decimal
from functools import cache

from django.db import transaction
from django.db.models import QuerySet

from annotation_platform.consensus.annotators import too_fast_annotators
from annotation_platform.costs.hourly_pay import HOUR, Earnings, earnings_in
from annotation_platform.crowd.models import ZERO, Assignment, Batch, as_amount
from annotation_platform.crowd.money import ledger
from annotation_platform.crowd.money.budgets import budget_of, payable_unit
from annotation_platform.crowd.money.currencies import (
    check_amount,
    smallest_unit,
    with_decimals,
    written,
)
from annotation_platform.marketplaces.models import Order
from annotation_platform.marketplaces.orders import record_order
from annotation_platform.marketplaces.registry import marketplace_of
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Project, User
from annotation_platform.projects.tokens import new_token
from annotation_platform.spans.errors import InputError

HIGHEST_RATE = Decimal(10_000_000)
_CHANGED = "The top-up has changed since you saw it. Look at it again."


@dataclass(frozen=True)
class Line:
    earnings: Earnings
    bonus: Decimal
    fee: Decimal


@dataclass(frozen=True)
class TopUp:
    rate: Decimal
    lines: list[Line]
    """One for each annotator and batch, with a bonus of 0 where nothing is due."""

    @property
    def due(self) -> list[Line]:
        return [line for line in self.lines if line.bonus]

    @property
    def fees(self) -> Decimal:
        return sum((line.fee for line in self.lines), ZERO)

    @property
    def total(self) -> Decimal:
        return sum((line.bonus for line in self.lines), self.fees)


def plan_top_up(project: Project, batches: QuerySet[Batch], rate: Decimal | None = None) -> TopUp:
    """Work out the bonuses that lift pay to `rate`, which defaults to the budget's fair rate."""
    budget = budget_of(project)
    currency, rate = budget.currency, budget.fair_hourly_rate if rate is None else rate
    if rate is None:
        raise InputError(f"Give an hourly rate, or set a fair rate in {currency} in the budget.")
    if not 0 < (rate := as_amount(rate)) <= HIGHEST_RATE:
        raise InputError(f"The hourly rate must be above 0, and at most {HIGHEST_RATE:,}.")
    check_amount(rate, smallest_unit(currency), currency)
    by_id = batches.in_bulk()

    @cache  # a marketplace may have to be asked
    def fee(batch_id: int, bonus: Decimal) -> Decimal:
        return marketplace_of(by_id[batch_id]).bonus_fee(bonus) if bonus else ZERO

    units = {pk: payable_unit(batch, currency) for pk, batch in by_id.items()}
    erased = set(project.annotators.filter(identity=None).values_list("pk", flat=True))
    due = [
        (row, ZERO if row.annotator_id in erased else _shortfall(row, rate, units[row.batch_id]))
        for row in _earnings(project, batches)
    ]
    return TopUp(rate, [Line(row, bonus, fee(row.batch_id, bonus)) for row, bonus in due])


def top_up(
    project: Project,
    actor: User,
    batches: QuerySet[Batch],
    *,
    rate: Decimal | None = None,
    confirmed_total: Decimal,
) -> TopUp:
    """Order all the bonuses or none. Earlier ones count as earned, so a repeat orders nothing."""
    plan = plan_top_up(project, batches, rate)
    if not plan.due:
        return plan
    if plan.total != confirmed_total:
        raise Refusal(_CHANGED)
    with transaction.atomic():
        ids = [line.earnings.first_paid_assignment for line in plan.due]
        carriers = Assignment.objects.select_for_update(no_key=True).filter(pk__in=ids)
        assignments = {row.pk: row for row in carriers}
        currency = ledger.lock_budget(project.pk).currency  # every other bonus waits for it
        if _earnings(project, batches) != [line.earnings for line in plan.lines]:
            raise Refusal(_CHANGED)
        text = f"To bring your pay up to {written(plan.rate, currency)} an hour. Thank you."
        for line, pk in zip(plan.due, ids, strict=True):
            assert pk is not None
            order = Order(assignment=assignments[pk], kind=Order.Kind.BONUS, created_by=actor)
            order.key, order.text = f"top-up {new_token()}", text
            order.amount, order.fee = line.bonus, line.fee
            try:
                record_order(order)
            except ledger.OverBudget:
                message = f"The budget cannot cover {written(plan.total, currency)} of bonuses."
                raise ledger.OverBudget(f"{message} No bonus was ordered.") from None
        rate, total = (with_decimals(each, currency) for each in (plan.rate, plan.total))
        detail = {"rate": str(rate), "bonuses": len(ids), "total": str(total)}
        audit.record(project, actor, "pay topped up", **detail)
    return plan


def _earnings(project: Project, batches: QuerySet[Batch]) -> list[Earnings]:
    ids = list(batches.values_list("pk", flat=True))
    return earnings_in(ids, too_fast_annotators(project), budget_of(project).currency)


def _shortfall(row: Earnings, rate: Decimal, unit: Decimal) -> Decimal:
    if not row.typical_seconds:
        return ZERO
    seconds = round(Decimal(row.typical_seconds), 3)  # or a float's last bit could cost a cent
    return max(rate * seconds / HOUR - row.earned, ZERO).quantize(unit, ROUND_UP)
