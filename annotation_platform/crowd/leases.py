"""Handing out work. A HIT is put together for the annotator who asks, and leased to them."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from annotation_platform.crowd import slots
from annotation_platform.crowd.models import (
    HAS_FREE_SLOT,
    Annotator,
    Answer,
    Assignment,
    Batch,
    Hit,
    HitListing,
)
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.locks import locked


class NoWork(Refusal):
    """Why this annotator gets no HIT now, in words for them."""


def claim_hit(batch: Batch, annotator: Annotator) -> Assignment:
    """The HIT that the annotator holds or left unfinished, or else a new one."""
    expire_leases(batch)
    with transaction.atomic():
        locked(annotator)  # two tabs of one person take turns
        batch.refresh_from_db(fields=["state"])
        theirs = batch.assignments.filter(annotator=annotator)
        latest = theirs.last()
        if latest and latest.state == Assignment.State.LEASED:
            return latest
        if batch.state != Batch.State.OPEN:
            paused = batch.state == Batch.State.PAUSED
            raise NoWork("This batch is paused. Try later." if paused else "This batch is closed.")
        if latest and latest.state == Assignment.State.EXPIRED and (renewed := _renew(latest)):
            return renewed
    with transaction.atomic():  # anew, because a renewal that failed still holds its locks
        locked(annotator)
        return theirs.filter(state=Assignment.State.LEASED).first() or _lease(batch, annotator)


def expire_leases(batch: Batch | None = None) -> None:
    overdue = Assignment.objects.filter(
        state=Assignment.State.LEASED, expires_at__lt=timezone.now()
    )
    for assignment in (overdue.filter(batch=batch) if batch else overdue).select_related("hit"):
        with transaction.atomic():
            if overdue.filter(pk=assignment.pk).update(state=Assignment.State.EXPIRED):
                _set_places(assignment.hit, 0, list(slots.lock_slots(assignment.hit)))


def _renew(assignment: Assignment) -> Assignment | None:
    """Someone back from a break gets their HIT again, draft and all, if nobody took its place."""
    assignment = locked(assignment)
    entries = slots.lock_slots(assignment.hit)
    if not all(entry.free for entry in entries.values()):
        return None
    assignment.state, assignment.expires_at = Assignment.State.LEASED, _deadline(assignment.batch)
    assignment.save(update_fields=["state", "expires_at"])
    _set_places(assignment.hit, 1, list(entries))
    return assignment


def _lease(batch: Batch, annotator: Annotator) -> Assignment:
    limit = batch.max_hits_per_annotator
    if limit is not None and batch.assignments.filter(annotator=annotator).count() >= limit:
        raise NoWork("You have reached this batch's limit of HITs for one person. Thank you.")
    listing_ids = _lock_unseen_listings(batch, annotator, batch.listings_per_hit)
    if not listing_ids:
        raise NoWork("There is no work left for you in this batch right now. Thank you.")
    hit = batch.hits.create(open_places=1)
    HitListing.objects.bulk_create(
        HitListing(hit=hit, listing_id=pk, position=position)
        for position, pk in enumerate(listing_ids)
    )
    slots.recount(batch.pk, listing_ids)
    return batch.assignments.create(hit=hit, annotator=annotator, expires_at=_deadline(batch))


def _lock_unseen_listings(batch: Batch, annotator: Annotator, count: int) -> list[int]:
    """In order, so that a batch stopped early leaves complete listings, not many half-done ones."""
    listing = OuterRef("listing_id")
    shown = HitListing.objects.filter(listing_id=listing, hit__assignments__annotator=annotator)
    answered = Answer.objects.filter(listing_id=listing, annotator=annotator)
    unseen = batch.entries.filter(HAS_FREE_SLOT, ~Exists(shown), ~Exists(answered))
    # PostgreSQL checks a row again after waiting for it, and moves on if its last slot went.
    return [entry.listing_id for entry in unseen.select_for_update(no_key=True)[:count]]


def _set_places(hit: Hit, places: int, listing_ids: list[int]) -> None:
    hit.open_places = places
    hit.save(update_fields=["open_places"])
    slots.recount(hit.batch_id, listing_ids)


def _deadline(batch: Batch) -> datetime:
    return timezone.now() + timedelta(minutes=batch.minutes_allowed)
