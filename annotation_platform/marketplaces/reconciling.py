"""Comparing the ledger with the marketplace's books. Differences are shown, never evened out."""

from collections import defaultdict
from decimal import Decimal

from django.utils import timezone

from annotation_platform.crowd.models import ZERO, Batch, LedgerEntry
from annotation_platform.marketplaces.models import Posting
from annotation_platform.marketplaces.registry import marketplace_of


def reconcile(batch: Batch) -> None:
    charges = marketplace_of(batch).statement()
    if charges is None:
        return
    theirs: dict[str, Decimal] = defaultdict(lambda: ZERO)
    for charge in charges:
        theirs[charge.subject] += charge.paid + charge.fee
    payments = batch.ledger.filter(kind__in=[LedgerEntry.Kind.REWARD, LedgerEntry.Kind.BONUS])
    ours = {entry.subject: entry.paid + entry.fee for entry in payments}
    differences = [
        {"subject": subject, "ledger": str(ours.get(subject, ZERO)), "theirs": str(theirs[subject])}
        for subject in sorted(ours.keys() | theirs.keys())
        if ours.get(subject, ZERO) != theirs[subject]
    ]
    Posting.objects.filter(batch=batch).update(
        differences=differences, reconciled_at=timezone.now()
    )
