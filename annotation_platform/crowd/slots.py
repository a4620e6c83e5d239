"""Keeping count of the slots of each listing: wanted = answered + leased + free.

Whoever changes a lease or an answer's flags locks the listings' rows first and recounts after.
Locks are taken in one order, so nothing deadlocks: annotator, assignment, slots by id, batch.
"""

from collections.abc import Collection

from django.db.models import Count, F, OuterRef, Subquery, Sum
from django.db.models.functions import Coalesce

from annotation_platform.crowd.models import Answer, Batch, BatchListing, Hit, HitListing


def lock_slots(hit: Hit) -> dict[int, BatchListing]:
    """The slots of a HIT's listings, by listing id."""
    listing_ids = list(hit.entries.values_list("listing_id", flat=True))
    entries = BatchListing.objects.filter(batch_id=hit.batch_id, listing_id__in=listing_ids)
    return {entry.listing_id: entry for entry in entries.select_for_update(no_key=True)}


def recount(batch_id: int, listing_ids: Collection[int]) -> None:
    """Derive the counts afresh, so that they cannot drift from the answers and leases."""
    listing = OuterRef("listing_id")
    answers = Answer.objects.counted().filter(batch_id=batch_id, listing_id=listing)
    holds = HitListing.objects.filter(hit__batch_id=batch_id, listing_id=listing)
    answered = answers.order_by().values("listing_id").annotate(n=Count("pk"))
    leased = holds.order_by().values("listing_id").annotate(n=Sum("hit__open_places"))
    BatchListing.objects.filter(batch_id=batch_id, listing_id__in=list(listing_ids)).update(
        answered=Coalesce(Subquery(answered.values("n")), 0),
        leased=Coalesce(Subquery(leased.values("n")), 0),
    )


def note_changed_answers(batch_id: int, *, withdrawn: bool = False) -> None:
    """Mark what was derived from the batch as behind. Call it last: every submit needs this row."""
    changes = {"revision": F("revision") + 1}
    if withdrawn:
        changes["withdrawal_revision"] = F("revision") + 1
    Batch.objects.filter(pk=batch_id).update(**changes)
