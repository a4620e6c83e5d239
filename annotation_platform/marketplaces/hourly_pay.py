"""What each annotator has earned in each batch, and for how much time."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Count, Min, Q, QuerySet, Sum

from annotation_platform.crowd.models import ZERO, Answer, Assignment, Batch
from annotation_platform.crowd.typical_time import typical_seconds
from annotation_platform.marketplaces.models import Order, Receipt
from annotation_platform.projects.models import Project

FAIR_RATE = Decimal("12.00")
"""An hour, in the budget's currency."""
HOUR = 3600


@dataclass
class Earnings:
    """For work that was decided on. A payment on its way counts, so that none is made twice."""

    batch_id: int = 0
    annotator_id: int = 0
    first_paid_assignment: int | None = None
    rewards: Decimal = ZERO
    bonuses: Decimal = ZERO
    own_seconds: float | None = None
    """By their browser's clock. Rejected work took time too, and is in it."""
    typical_seconds: float | None = None
    """What their approved listings take a typical annotator of the batch."""

    @property
    def earned(self) -> Decimal:
        return self.rewards + self.bonuses

    @property
    def hourly(self) -> Decimal | None:
        return per_hour(self.earned, self.own_seconds)

    @property
    def typical_hourly(self) -> Decimal | None:
        return per_hour(self.earned, self.typical_seconds)


def per_hour(amount: Decimal, seconds: float | None) -> Decimal | None:
    # Less than a second is no measurement, and its rate could overflow.
    return (amount * HOUR / Decimal(seconds)).quantize(ZERO) if seconds and seconds >= 1 else None


def paying_batches(project: Project, batch: Batch | None = None) -> QuerySet[Batch]:
    """The one batch, or else all that pay real money."""
    paying = project.batches.filter(reward__gt=ZERO)
    return paying.filter(pk=batch.pk) if batch else paying.filter(mode=Batch.Mode.LIVE)


def earnings_in(batches: QuerySet[Batch]) -> list[Earnings]:
    rows: dict[tuple[int, int], Earnings] = defaultdict(Earnings)
    work = Assignment.objects.filter(batch__in=batches).order_by()
    approved = Q(state=Assignment.State.APPROVED) | Q(receipt__state=Receipt.State.APPROVED)
    paid = work.filter(approved).values_list("batch", "annotator")
    for batch, annotator, rewards, first in paid.annotate(Sum("reward"), Min("pk")):
        rows[batch, annotator].rewards = rewards
        rows[batch, annotator].first_paid_assignment = first

    orders = Order.objects.filter(assignment__batch__in=batches, kind=Order.Kind.BONUS).order_by()
    bonuses = orders.exclude(state=Order.State.FAILED)
    by_person = bonuses.values_list("assignment__batch", "assignment__annotator")
    for batch, annotator, amount in by_person.annotate(Sum("amount")):
        rows[batch, annotator].bonuses = amount

    typical, is_approved = typical_seconds(batches), Q(assignment__state=Assignment.State.APPROVED)
    decided = Answer.objects.filter(batch__in=batches, assignment__decided_at__isnull=False)
    times = decided.values_list("batch", "annotator").annotate(
        Count("pk"), Count("seconds"), Sum("seconds"), good=Count("pk", filter=is_approved)
    )
    for batch, annotator, answers, timed, seconds, good in times.order_by():
        row = rows[batch, annotator]
        row.own_seconds = seconds * answers / timed if timed else None
        row.typical_seconds = typical[batch] * good if batch in typical else None

    for key, row in rows.items():
        row.batch_id, row.annotator_id = key
    return [rows[key] for key in sorted(rows)]
