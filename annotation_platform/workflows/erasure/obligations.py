"""Nothing is erased while someone could lose their pay by it."""

from django.db.models import Q, QuerySet

from annotation_platform.crowd.models import Assignment, Batch
from annotation_platform.marketplaces import receipts
from annotation_platform.marketplaces.link.payouts import payments_not_downloaded
from annotation_platform.marketplaces.models import Order, Receipt
from annotation_platform.projects.models import Project

_State = Assignment.State


def open_batches(project: Project) -> list[str]:
    """Sentences that say what to do about paid batches to which work can still come."""
    published = project.batches.exclude(published_at=None).exclude(mode__in=Batch.SIMULATED_MODES)
    closed = Q(state=Batch.State.CLOSED)
    unsynced = Q(posting__outstanding=True) | ~Q(posting__synced_state=Batch.State.CLOSED)
    at_marketplace = published.filter(closed & unsynced, marketplace__in=Batch.REMOTE_MARKETPLACES)
    return [
        *(f"Close the paid batch “{batch}”." for batch in published.exclude(closed)),
        *(f"Wait until “{batch}” has ended at its marketplace." for batch in at_marketplace),
    ]


def unsettled_pay(project: Project, assignments: QuerySet[Assignment]) -> list[str]:
    """Sentences that say what to do before nothing more is owed for these assignments."""
    assignments = assignments.exclude(batch__mode__in=Batch.SIMULATED_MODES)
    paid = assignments.filter(reward__gt=0)
    may_come = Q(state=_State.LEASED) | Q(state=_State.EXPIRED, reserved_until__isnull=False)
    on_its_way = Q(receipt__state=Receipt.State.SUBMITTED) | Q(receipt__in=receipts.undelivered())
    orders = Order.objects.exclude(state__in=[Order.State.DONE, Order.State.FAILED])
    steps: dict[str, QuerySet] = {  # type: ignore[type-arg]
        "Wait for paid HITs that are held, or expired less than a day ago.": paid.filter(may_come),
        "Approve or reject the paid work that waits.": paid.filter(state=_State.SUBMITTED),
        "Wait until every decision has reached its marketplace.": paid.filter(on_its_way).exclude(
            state=_State.SUBMITTED
        ),
        "Let bonuses and messages finish.": orders.filter(assignment__in=assignments),
        "Make a payout file of what is owed, and download every file.": payments_not_downloaded(
            project
        ).filter(assignment__in=assignments),
    }
    return [step for step, rows in steps.items() if rows.exists()]
