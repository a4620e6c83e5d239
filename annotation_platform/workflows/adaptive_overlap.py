"""Asking for one more answer where those that are in leave doubt."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import F

from annotation_platform.crowd import slots
from annotation_platform.crowd.grading import scores_by_annotator
from annotation_platform.crowd.models import Answer, Batch, BatchListing
from annotation_platform.spans import dataset
from annotation_platform.spans.aggregation.vote import TOLERANCE, Vote


def weigh_full_listings(listing_ids: Collection[int] | None = None) -> None:
    """Look at each listing whose slots are all answered, once for each set of answers."""
    due = BatchListing.objects.filter(
        unweighed=True,
        answered=F("wanted"),
        wanted__lt=F("batch__max_answers"),
        batch__state__in=[Batch.State.OPEN, Batch.State.PAUSED],
    )
    if listing_ids is not None:
        due = due.filter(listing_id__in=listing_ids)
    for entry in due.select_related("batch"):
        with transaction.atomic():
            slots.lock_listings(entry.batch_id, [entry.listing_id])
            still_due = due.filter(pk=entry.pk)
            if _confidence(entry) + TOLERANCE >= entry.batch.target_confidence:
                still_due.update(unweighed=False)
            elif still_due.update(wanted=F("wanted") + 1) and slots.refill(
                entry.batch, [entry.listing_id]
            ):
                slots.note_changed_answers(entry.batch_id)


def _confidence(entry: BatchListing) -> float:
    """That of the majority, with each answer weighed by its annotator's gold."""
    stored = list(entry.batch.answers.counted().filter(listing_id=entry.listing_id))
    if not stored:
        return 0.0
    annotator_ids = [answer.annotator_id for answer in stored]
    scores = scores_by_annotator(Answer.objects.filter(annotator_id__in=annotator_ids))
    # One imagined hit and one miss keep a newcomer's weight in the middle.
    weights = {
        str(pk): (sum(scores.get(pk, ())) + 1) / (len(scores.get(pk, ())) + 2)
        for pk in annotator_ids
    }
    answers = [
        dataset.Answer("", str(answer.annotator_id), entry.batch.read_spans(answer.spans))
        for answer in stored
    ]
    vote = Vote(answers, weights)
    return vote.prediction(vote.by_character(more_than=0.5)).confidence
