"""What needs a person: before it is too late to decide, and where a marketplace said no."""

from collections.abc import Mapping
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation_platform.crowd.models import Assignment, Batch
from annotation_platform.marketplaces.models import Order, Posting, Receipt
from annotation_platform.marketplaces.receipts import (
    AUTO_APPROVAL_NOTICE,
    auto_approval_warning,
    declined_rejections,
)

_LONGEST_SYNC = timedelta(minutes=10)


def nearing_auto_approval(batches: QuerySet[Batch]) -> dict[Batch, str]:
    soon = batches.filter(
        assignments__state=Assignment.State.SUBMITTED,
        assignments__receipt__auto_approves_at__lt=timezone.now() + AUTO_APPROVAL_NOTICE,
    )
    return {batch: auto_approval_warning(batch) for batch in soon.distinct()}


def declined_decisions(batch: Batch) -> QuerySet[Receipt]:
    return _declined().filter(assignment__batch=batch).select_related("assignment")


def _declined() -> QuerySet[Receipt]:
    return Receipt.objects.filter(~Q(error="") | Q(assignment__in=declined_rejections()))


def needs_attention(batches: QuerySet[Batch]) -> Mapping[Batch, list[str]]:
    """What needs a lead's attention, for each batch that has any. No marketplace is asked."""
    unknown = Order.objects.filter(state=Order.State.UNKNOWN, assignment__batch__in=batches)
    declined = _declined().filter(assignment__batch__in=batches)
    with_unknown = set(unknown.values_list("assignment__batch", flat=True))
    with_declined = set(declined.values_list("assignment__batch", flat=True))
    found = {}
    for posting in Posting.objects.filter(batch__in=batches).select_related("batch"):
        signs = {
            f"The last sync went wrong: {posting.error}": bool(sync_error(posting)),
            "Nobody knows whether an order arrived.": posting.batch_id in with_unknown,
            "The marketplace declined a decision.": posting.batch_id in with_declined,
            "The ledger differs from the marketplace's books.": bool(posting.differences),
        }
        if texts := [text for text, holds in signs.items() if holds]:
            found[posting.batch] = texts
    return found


def sync_error(posting: Posting) -> str:
    """The last sync's error. A running sync is marked as unfinished, which is not an error."""
    if posting.error != Posting.UNFINISHED or posting.synced_at is None:
        return posting.error
    return posting.error if posting.synced_at < timezone.now() - _LONGEST_SYNC else ""
