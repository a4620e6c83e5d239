"""Choosing the listings that an annotator gets: those with a free slot that they have not seen."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation_platform.crowd.models import (
    HAS_FREE_SLOT,
    Annotator,
    Answer,
    Assignment,
    Batch,
    BatchListing,
    HitListing,
)
from annotation_platform.db.prepared import prepared


def never_seen_by(annotator_id: int, *, repeating_in: int | None = None) -> Q:
    """A filter for listings new to the annotator. With repeats, only that batch and gold count."""
    answered = Answer.objects.filter(listing=OuterRef("listing_id"), annotator=annotator_id)
    # Any other assignment has an answer to all that it showed.
    unanswered = Assignment.objects.filter(
        Q(submitted_at=None) | ~Q(malformed=""), annotator=annotator_id
    )
    shown = HitListing.objects.filter(hit__in=unanswered.values("hit"))
    if repeating_in is not None:
        answered = answered.filter(Q(batch=repeating_in) | Q(gold__isnull=False))
        shown = shown.filter(Q(hit__batch=repeating_in) | Q(gold__isnull=False))
    return ~Q(Exists(answered)) & ~Q(listing__in=shown.values("listing"))


def has_listings_for(batch: Batch, annotator: Annotator, besides: Collection[int] = ()) -> bool:
    return bool(_any_unseen(batch.pk, annotator.pk, besides, repeats=batch.allows_repeats))


def lock_listings_for(
    batch: Batch, annotator: Annotator, count: int, besides: Collection[int]
) -> list[int]:
    """Lock listings for a HIT, and return their ids. Locked slots are skipped if enough remain."""

    def lock(*, waits: bool) -> list[int]:
        return _lock_unseen(
            batch.pk, annotator.pk, besides, repeats=batch.allows_repeats, count=count, waits=waits
        )

    unlocked = transaction.savepoint()
    if len(unheld := lock(waits=False)) == count:
        return unheld
    transaction.savepoint_rollback(unlocked)  # lets go, since waiting must be in order of id
    # PostgreSQL checks a row again after waiting for it, and moves on if its last slot went.
    return lock(waits=True)


@prepared
def _any_unseen(
    batch_id: int, annotator_id: int, besides: Collection[int], *, repeats: bool
) -> QuerySet[BatchListing, int]:
    return _unseen(batch_id, annotator_id, besides, repeats=repeats)[:1]


@prepared
def _lock_unseen(
    batch_id: int,
    annotator_id: int,
    besides: Collection[int],
    *,
    repeats: bool,
    count: int,
    waits: bool,
) -> QuerySet[BatchListing, int]:
    unseen = _unseen(batch_id, annotator_id, besides, repeats=repeats)
    return unseen.select_for_update(no_key=True, skip_locked=not waits)[:count]


def _unseen(
    batch_id: int, annotator_id: int, besides: Collection[int], *, repeats: bool
) -> QuerySet[BatchListing, int]:
    """Unseen listings in order, so that a batch stopped early leaves them complete."""
    unseen = never_seen_by(annotator_id, repeating_in=batch_id if repeats else None)
    entries = BatchListing.objects.filter(HAS_FREE_SLOT, unseen, batch=batch_id)
    return entries.exclude(listing__in=besides).values_list("listing_id", flat=True)
