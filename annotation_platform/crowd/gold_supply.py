"""Choosing the gold that an annotator gets, and warning when there is too little."""

import random
from collections.abc import Sequence
from math import ceil

from django.db.models import Exists, F, OuterRef, QuerySet

from annotation_platform.crowd.models import Annotator, Answer, Batch, HitListing
from annotation_platform.guidelines.models import GoldQuestion

# Someone who marks nothing is right on gold without entities, so little of it is asked.
_MOST_EMPTY = 0.15


def usable_gold(batch: Batch) -> QuerySet[GoldQuestion]:
    """Not what the batch itself still asks about: nobody may get a listing twice."""
    asked = batch.entries.filter(listing_id=OuterRef("listing_id"), answered__lt=F("wanted"))
    return GoldQuestion.objects.filter(~Exists(asked), project_id=batch.project_id, active=True)


def draw_gold(batch: Batch, annotator: Annotator, count: int) -> list[GoldQuestion]:
    """Up to `count` at random, whose listings the annotator has never seen in any role."""
    if count <= 0:
        return []
    listing = OuterRef("listing_id")
    shown = HitListing.objects.filter(listing_id=listing, hit__assignments__annotator=annotator)
    answered = Answer.objects.filter(listing_id=listing, annotator=annotator)
    unseen = list(usable_gold(batch).filter(~Exists(shown), ~Exists(answered)))
    seen = list(GoldQuestion.objects.filter(answers__annotator=annotator))
    return pick_gold(unseen, count, seen)


def pick_gold(
    questions: Sequence[GoldQuestion], count: int, seen: Sequence[GoldQuestion] = ()
) -> list[GoldQuestion]:
    shuffled = random.sample(questions, len(questions))
    allowed = int((len(seen) + count) * _MOST_EMPTY) - sum(map(_is_empty, seen))
    held_back = set([question for question in shuffled if _is_empty(question)][max(allowed, 0) :])
    return sorted(shuffled, key=held_back.__contains__)[:count]


def gold_places(batch: Batch) -> int:
    """For one HIT. Rounded at random, so that nobody can tell which HITs hold gold."""
    return int(batch.listings_per_hit * batch.gold_share + random.random())


def gold_warning(batch: Batch) -> str:
    """What a lead should know about the gold before opening the batch. Empty if it suffices."""
    if not (batch.quiz_questions or batch.gold_share):
        return ""
    supply = usable_gold(batch).count()
    if not supply:
        outcome = "nobody can work" if batch.needs_gold else "nobody's accuracy is checked"
        return f"There is no gold for this batch, so {outcome}."
    share, most_listings = batch.gold_share, batch.entries.count()
    if batch.max_hits_per_annotator:
        most = batch.max_hits_per_annotator * batch.listings_per_hit * (1 - share)
        most_listings = min(most_listings, ceil(most))
    needed = batch.quiz_questions + ceil(round(most_listings * share / (1 - share), 6))
    if supply >= needed:
        return ""
    if supply <= batch.quiz_questions:
        when = f"The quiz alone uses up the gold ({supply} of {batch.quiz_questions} questions)"
    else:
        lasts = int((supply - batch.quiz_questions) * (1 - share) / share)
        when = f"A newcomer will have seen all {supply} gold questions after about {lasts} listings"
    outcome = "get no more work" if batch.needs_gold else "go on unchecked, on their record so far"
    return f"{when}. They then {outcome}. {needed:,} questions would last the whole batch."


def _is_empty(question: GoldQuestion) -> bool:
    return all(span["optional"] for span in question.spans)
