"""Choosing the gold that an annotator gets, and warning when there is too little."""

import random
from collections.abc import Sequence
from math import ceil
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, QuerySet

from annotation_platform.crowd.grading import guideline_number, offered_labels
from annotation_platform.crowd.models import Annotator, Answer, Batch, HitListing
from annotation_platform.guidelines.gold import unchecked_gold
from annotation_platform.guidelines.models import GoldQuestion

# Someone who marks nothing is right on gold without entities, so little of it is asked.
_MOST_EMPTY = 0.15


def usable_gold(batch: Batch) -> QuerySet[GoldQuestion]:
    """What can be answered rightly under the batch's guideline and labels.

    Not what the batch itself still asks about: nobody may get a listing twice. None in a
    verify batch, since gold has no candidates to choose among.
    """
    questions, offered = _current_gold(batch), offered_labels(batch)
    unfit = [pk for pk, spans in questions.values_list("pk", "spans") if not _fits(spans, offered)]
    return questions.exclude(pk__in=unfit)


def draw_gold(batch: Batch, annotator: Annotator, count: int) -> list[GoldQuestion]:
    """Up to `count` at random, whose listings the annotator has never seen in any role."""
    if count <= 0:
        return []
    listing, offered = OuterRef("listing_id"), offered_labels(batch)
    shown = HitListing.objects.filter(listing_id=listing, hit__assignments__annotator=annotator)
    answered = Answer.objects.filter(listing_id=listing, annotator=annotator)
    unseen = _current_gold(batch).filter(~Exists(shown), ~Exists(answered))
    usable = [row for row in unseen.only("listing", "spans") if _fits(row.spans, offered)]
    if not any(map(_is_empty, usable)):
        return pick_gold(usable, count)
    return pick_gold(usable, count, list(GoldQuestion.objects.filter(answers__annotator=annotator)))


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
    usable = usable_gold(batch)
    supply = usable.count()
    warnings = [_shortage(batch, supply)]
    if unchecked := (unchecked_gold(batch.project) & usable).count():
        warnings.append(f"{unchecked} of its questions await a recheck under the new guideline.")
    others = (
        Answer.objects.real().human().filter(listing__gold_question__in=usable).exclude(batch=batch)
    )
    seen = others.order_by().values("annotator").annotate(n=Count("listing", distinct=True))
    if supply and (spent := seen.filter(n__gte=supply).count()):
        warnings.append(f"{spent} of the project's annotators saw all its gold in other batches.")
    return " ".join(filter(None, warnings))


def _current_gold(batch: Batch) -> QuerySet[GoldQuestion]:
    if batch.verifies:
        return GoldQuestion.objects.none()
    asked = batch.entries.filter(listing_id=OuterRef("listing_id"), answered__lt=F("wanted"))
    return GoldQuestion.objects.filter(
        ~Exists(asked),
        project_id=batch.project_id,
        active=True,
        right_from__lte=guideline_number(batch),
    )


def _fits(spans: list[dict[str, Any]], offered: set[str]) -> bool:
    return all(span["optional"] or span["label"] in offered for span in spans)


def _shortage(batch: Batch, supply: int) -> str:
    if not supply:
        outcome = "nobody can work" if batch.needs_gold else "nobody's accuracy is checked"
        return f"No gold fits this batch's guideline and labels, so {outcome}."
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
    return f"{when}. Annotators then {outcome}. {needed:,} questions would last the whole batch."


def _is_empty(question: GoldQuestion) -> bool:
    return all(span["optional"] for span in question.spans)
