"""Taking in an assignment's answers."""

from collections.abc import Collection, Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from annotation_platform.corpus.models import Listing
from annotation_platform.crowd import rewards, slots
from annotation_platform.crowd.candidates import clusters_in
from annotation_platform.crowd.grading import grade_answer
from annotation_platform.crowd.models import COMMENT_CHARACTERS, Answer, Assignment, Batch, Hit
from annotation_platform.guidelines.models import GoldQuestion
from annotation_platform.projects.locks import locked
from annotation_platform.spans.candidates import check_chosen
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.span import parse_spans, spans_from_json, spans_to_json
from annotation_platform.spans.text import check_text

_LONGEST_SECONDS = 30 * 24 * 3600


def hit_listings(hit: Hit) -> list[Listing]:
    return [entry.listing for entry in hit.entries.select_related("listing")]


@transaction.atomic
def submit_assignment(assignment: Assignment, submitted: object) -> Assignment:
    """Store one answer for each listing of the HIT. A second submit changes nothing.

    Late work is always kept. It counts where the slot is still free, and is surplus elsewhere.
    """
    locked(assignment.annotator)
    assignment = locked(assignment)
    if assignment.submitted_at:
        return assignment
    return _store(assignment, _parse_answers(submitted, assignment.hit))


@transaction.atomic
def submit_malformed(assignment: Assignment, cause: str) -> Assignment:
    """For work that a marketplace has accepted and we cannot read. It is payable all the same."""
    locked(assignment.annotator)
    assignment = locked(assignment)
    if assignment.submitted_at:
        return assignment
    assignment.malformed = cause
    return _store(assignment, [])


def _store(assignment: Assignment, answers: Sequence[Answer]) -> Assignment:
    batch, hit = assignment.batch, assignment.hit
    for answer in answers:
        answer.batch, answer.assignment = batch, assignment
        answer.annotator_id = assignment.annotator_id
    # A HIT that was fixed before its annotator was known can repeat what they have seen.
    earlier = assignment.annotator.answers.filter(listing__in=[row.listing for row in answers])
    seen = set(earlier.values_list("listing_id", flat=True))
    binding = (
        earlier.filter(Q(batch=batch) | Q(gold__isnull=False)) if batch.allows_repeats else earlier
    )
    repeated = set(binding.values_list("listing_id", flat=True))
    _grade_gold(assignment, answers, seen)
    trusted = not batch.standings.filter(annotator=assignment.annotator, trusted=False).exists()

    entries = slots.lock_slots(hit)
    holds_slots = assignment.state == Assignment.State.LEASED
    if holds_slots:
        Hit.objects.filter(pk=hit.pk).update(open_places=F("open_places") - 1)
    for answer in answers:
        if answer.gold is None:
            has_slot = holds_slots or entries[answer.listing_id].free > 0
            answer.untrusted, answer.repeat = not trusted, answer.listing_id in repeated
            wanted = has_slot and trusted and not answer.repeat
            answer.surplus = batch.state == Batch.State.CLOSED or not wanted
    Answer.objects.bulk_create(answers)
    assignment.state, assignment.submitted_at = Assignment.State.SUBMITTED, timezone.now()
    assignment.reserved_until = None
    assignment.save(update_fields=["state", "submitted_at", "malformed", "reserved_until"])
    slots.refill(batch, entries)
    rewards.reserve_reward(assignment, owed=True)
    slots.note_changed_answers(batch.pk)
    return assignment


def _grade_gold(assignment: Assignment, answers: Sequence[Answer], seen: Collection[int]) -> None:
    asked = GoldQuestion.objects.filter(pk__in=assignment.hit.entries.values("gold"))
    # Locked, so that a correction either comes first or finds these answers to regrade.
    questions = {row.listing_id: row for row in asked.select_for_update(no_key=True)}
    for answer in answers:
        answer.gold = questions.get(answer.listing_id)
        if answer.gold and answer.listing_id not in seen:
            answer.score = grade_answer(answer, answer.gold).score
    if questions:
        standings = assignment.annotator.standings
        standings.get_or_create(batch=assignment.batch)
        in_order = standings.select_for_update(no_key=True).values_list("pk", flat=True)
        standings.filter(pk__in=list(in_order)).update(due=True)


def _parse_answers(submitted: object, hit: Hit) -> list[Answer]:
    listings, labels = hit_listings(hit), {label["name"] for label in hit.batch.labels}
    asked = clusters_in(hit.batch, [listing.pk for listing in listings])
    if not isinstance(submitted, list) or len(submitted) != len(listings):
        raise InputError(f"this HIT needs a list of {len(listings)} answers, one for each listing")
    answers = []
    for number, (raw, listing) in enumerate(zip(submitted, listings, strict=True), 1):
        try:
            answers.append(_parse_answer(raw, listing, labels))
            if hit.batch.verifies:
                check_chosen(spans_from_json(answers[-1].spans), asked[listing.pk])
        except InputError as error:
            raise InputError(f"listing {number}: {error.cause}") from None
    return answers


def _parse_answer(raw: Any, listing: Listing, labels: Collection[str]) -> Answer:
    if not isinstance(raw, dict):
        raise InputError('an answer is an object with "spans"')
    seconds = raw.get("seconds")
    # A browser's clock is only a hint: a strange time is no reason to refuse the work.
    plausible = isinstance(seconds, int | float) and 0 <= seconds <= _LONGEST_SECONDS
    return Answer(
        listing=listing,
        spans=spans_to_json(parse_spans(raw.get("spans"), listing.length, labels)),
        comment=check_text(raw.get("comment") or "", "the comment", COMMENT_CHARACTERS).strip(),
        seconds=seconds if plausible else None,
    )
