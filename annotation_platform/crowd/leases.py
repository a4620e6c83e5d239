"""Handing out work. A HIT is put together for the annotator who asks, and leased to them."""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation_platform.crowd import rewards, slots
from annotation_platform.crowd.admission import NoWork, admit
from annotation_platform.crowd.gold_supply import draw_gold, gold_places
from annotation_platform.crowd.ledger import OverBudget
from annotation_platform.crowd.models import (
    HAS_FREE_SLOT,
    Annotator,
    Answer,
    Assignment,
    Batch,
    BatchListing,
    Hit,
    HitListing,
)
from annotation_platform.guidelines.models import GoldQuestion
from annotation_platform.projects.locks import locked

_NOTHING_LEFT = "There is no work left for you in this batch right now. Thank you."
_ALL_SEEN = (
    "There is no work left for you here: you have seen every text that still needs an answer, "
    "and nobody gets one twice. Thank you."
)


def claim_hit(batch: Batch, annotator: Annotator) -> Assignment:
    """The HIT that the annotator holds or left unfinished, or else a new one."""
    expire_leases(batch)
    theirs = batch.assignments.filter(annotator=annotator)
    latest = theirs.last()
    if latest and latest.state == Assignment.State.LEASED:
        return latest
    batch.refresh_from_db(from_queryset=Batch.objects.select_related("project", "guideline"))
    if batch.state != Batch.State.OPEN:
        paused = batch.state == Batch.State.PAUSED
        raise NoWork("This batch is paused. Try later." if paused else "This batch is closed.")
    admit(batch, annotator)
    if latest and latest.state == Assignment.State.EXPIRED:
        with transaction.atomic():  # its own, because a renewal that failed still holds its locks
            locked(annotator)
            if theirs.last() == latest and (renewed := _renew(latest)):
                return renewed
    with transaction.atomic():
        locked(annotator)  # two tabs of one person take turns
        return theirs.filter(state=Assignment.State.LEASED).first() or _lease(batch, annotator)


def expire_leases(batch: Batch | None = None) -> None:
    overdue = Assignment.objects.filter(
        state=Assignment.State.LEASED, expires_at__lt=timezone.now()
    )
    for assignment in (overdue.filter(batch=batch) if batch else overdue).select_related("hit"):
        with transaction.atomic():
            expire_lease(assignment, overdue)


def expire_lease(assignment: Assignment, among: QuerySet[Assignment]) -> None:
    """In a transaction. Nothing happens if the assignment has left `among` meanwhile."""
    grace = timezone.now() + rewards.LATE_WORK_WINDOW if assignment.reward else None
    held = among.filter(pk=assignment.pk, state=Assignment.State.LEASED)
    if held.update(state=Assignment.State.EXPIRED, reserved_until=grace):
        set_places(assignment.hit, 0)


def set_places(hit: Hit, places: int) -> None:
    entries = slots.lock_slots(hit)
    hit.open_places = places
    hit.save(update_fields=["open_places"])
    if slots.refill(hit.batch, entries):
        slots.note_changed_answers(hit.batch_id)


def create_hit(
    batch: Batch,
    listing_ids: Sequence[int],
    gold: Sequence[GoldQuestion],
    *,
    places: int = 1,
    is_quiz: bool = False,
) -> Hit:
    """The caller has locked the listings' slots. Gold hides among them at random."""
    hit = batch.hits.create(open_places=places, is_quiz=is_quiz)
    entries = [HitListing(hit=hit, listing_id=pk) for pk in listing_ids]
    for question in gold:
        entry = HitListing(hit=hit, listing_id=question.listing_id, gold=question)
        entries.insert(random.randint(0, len(entries)), entry)
    for position, entry in enumerate(entries):
        entry.position = position
    HitListing.objects.bulk_create(entries)
    slots.recount(batch.pk, listing_ids)
    return hit


def _renew(assignment: Assignment) -> Assignment | None:
    """Someone back from a break gets their HIT again, draft and all, if nobody took its place."""
    assignment = locked(assignment)
    if assignment.state != Assignment.State.EXPIRED:
        return None
    if not all(entry.free for entry in slots.lock_slots(assignment.hit).values()):
        return None
    assignment.state, assignment.expires_at = Assignment.State.LEASED, _deadline(assignment.batch)
    assignment.reserved_until = None
    assignment.save(update_fields=["state", "expires_at", "reserved_until"])
    _reserve(assignment)
    set_places(assignment.hit, 1)
    return assignment


def _lease(batch: Batch, annotator: Annotator) -> Assignment:
    limit = batch.max_hits_per_annotator
    if limit and batch.assignments.filter(annotator=annotator, hit__is_quiz=False).count() >= limit:
        raise NoWork("You have reached this batch's limit of HITs for one person. Thank you.")
    unseen = _unseen_listings(batch, annotator)
    hit = _quiz(batch, annotator, unseen) or _regular_hit(batch, annotator, unseen)
    assignment = batch.assignments.create(
        hit=hit,
        annotator=annotator,
        expires_at=_deadline(batch),
        reward=batch.reward,
        fee=batch.fee,
    )
    _reserve(assignment)
    return assignment


def _reserve(assignment: Assignment) -> None:
    """Someone whom a marketplace sent has been promised the reward already."""
    try:
        rewards.reserve_reward(assignment, owed=assignment.batch.is_remote)
    except OverBudget:
        raise NoWork("This batch cannot pay for more work at the moment. Try later.") from None


def _quiz(batch: Batch, annotator: Annotator, unseen: QuerySet[BatchListing]) -> Hit | None:
    missing = batch.quiz_questions - annotator.answers.graded().count()
    if batch.reward:  # the same pay is for no more work
        missing = min(missing, batch.listings_per_hit)
    if not (gold := draw_gold(batch, annotator, missing)):
        return None
    if unseen.first() is None:  # then a quiz would waste their time
        raise _no_listings(batch)
    return create_hit(batch, [], gold, is_quiz=True)


def _regular_hit(batch: Batch, annotator: Annotator, unseen: QuerySet[BatchListing]) -> Hit:
    if batch.needs_gold and not draw_gold(batch, annotator, 1):
        raise NoWork(_NOTHING_LEFT)
    gold = draw_gold(batch, annotator, gold_places(batch))
    if gold:
        unseen = unseen.exclude(listing_id__in=[question.listing_id for question in gold])
    room = batch.listings_per_hit - len(gold)
    listing_ids = _lock_first(unseen, room) if room else []
    if not listing_ids and (room or unseen.first() is None):
        raise _no_listings(batch)
    return create_hit(batch, listing_ids, gold)


def _lock_first(entries: QuerySet[BatchListing], count: int) -> list[int]:
    """Their listings' ids. Rows that others hold are passed over, unless too few would be left."""
    ids = entries.values_list("listing_id", flat=True)
    with transaction.atomic():
        unheld = list(ids.select_for_update(no_key=True, skip_locked=True)[:count])
        if len(unheld) == count:
            return unheld
        transaction.set_rollback(True)  # lets go of them, since waiting must be in order of id
    # PostgreSQL checks a row again after waiting for it, and moves on if its last slot went.
    return list(ids.select_for_update(no_key=True)[:count])


def _no_listings(batch: Batch) -> NoWork:
    return NoWork(_ALL_SEEN if batch.entries.filter(HAS_FREE_SLOT).exists() else _NOTHING_LEFT)


def _unseen_listings(batch: Batch, annotator: Annotator) -> QuerySet[BatchListing]:
    """In order, so that a batch stopped early leaves complete listings, not many half-done ones."""
    listing = OuterRef("listing_id")
    shown = HitListing.objects.filter(listing_id=listing, hit__assignments__annotator=annotator)
    answered = Answer.objects.filter(listing_id=listing, annotator=annotator)
    if batch.allows_repeats:
        shown = shown.filter(Q(hit__batch=batch) | Q(gold__isnull=False))
        answered = answered.filter(batch=batch)
    return batch.entries.filter(HAS_FREE_SLOT, ~Exists(shown), ~Exists(answered))


def _deadline(batch: Batch) -> datetime:
    return timezone.now() + timedelta(minutes=batch.minutes_allowed)
