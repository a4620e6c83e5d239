"""How many places a study needs, and the money behind those that have no assignment yet.

Counts and reservation change together under the budget's lock.
"""

from decimal import Decimal
from math import ceil

from django.db import transaction
from django.db.models import F, Max, QuerySet, Sum

from annotation_platform.crowd import ledger
from annotation_platform.crowd.gold_supply import usable_gold
from annotation_platform.crowd.models import ZERO, Assignment, Batch
from annotation_platform.marketplaces.models import ProlificStudy, ProlificSubmission
from annotation_platform.marketplaces.models.prolific import HOLDS_A_PLACE, LEFT_UNPAID
from annotation_platform.projects.locks import locked

PLACES = "places"


def taken(study: ProlificStudy) -> int:
    return study.submissions.filter(status__in=HOLDS_A_PLACE).count()


def needed(study: ProlificStudy) -> int:
    """The fewest more people who could fill the free slots. Quizzes show up at the next count."""
    batch, free = study.batch, F("wanted") - F("answered") - F("leased")
    slots = batch.entries.aggregate(all=Sum(free, default=0), most=Max(free, default=0))
    gold_share = batch.gold_share if usable_gold(batch).exists() else 0
    hits = ceil(round(slots["all"] / (batch.listings_per_hit * (1 - gold_share)), 6))
    on_their_way = _without_work(study).filter(turned_away=False).count()
    return max(max(hits, int(slots["most"])) - on_their_way, 0)


@transaction.atomic
def reserve_up_to(study: ProlificStudy, places: int) -> int:
    """Back a study of this many places, as far as the budget goes. Returns how far that is."""
    batch = study.batch
    ledger.lock_budget(batch.project_id)
    funds = ledger.available_to(batch)
    funds += ledger.reserved_for(batch, PLACES) + ledger.reserved_for(batch, ledger.EARMARK)
    backed = taken(study) - _without_work(study).count()  # by their assignments
    more = min(max(places - backed, 0), int(funds // _cost(batch)))
    ledger.reserve(batch, PLACES, more * _cost(batch))
    return backed + more


@transaction.atomic
def release_unfilled(study: ProlificStudy) -> None:
    """For a study at rest whose submissions are all known."""
    batch = study.batch
    ledger.lock_budget(batch.project_id)
    still_possible = _without_work(study).count() * _cost(batch)
    ledger.reserve(batch, PLACES, min(still_possible, ledger.reserved_for(batch, PLACES)))


@transaction.atomic
def ensure_backed(submission: ProlificSubmission) -> None:
    """Raises OverBudget. Prolific reopens returned and rejected places without asking us."""
    batch = submission.study.batch
    ledger.lock_budget(batch.project_id)
    others = _without_work(submission.study).filter(turned_away=False).exclude(pk=submission.pk)
    least = (others.count() + 1) * _cost(batch)
    ledger.reserve(batch, PLACES, max(least, ledger.reserved_for(batch, PLACES)))


def back_taken_places(study: ProlificStudy) -> None:
    """Reserve a reward for everyone who holds a place, since Prolific pays whoever completes one.

    A place that Prolific reopened can be taken before we know of it. If the budget has nothing
    left, the place gets back the money of a submission that left it.
    """
    while _is_short(study) and _back_one_more(study):
        pass


def _is_short(study: ProlificStudy) -> bool:
    batch = study.batch
    return ledger.reserved_for(batch, PLACES) < _without_work(study).count() * _cost(batch)


@transaction.atomic
def _back_one_more(study: ProlificStudy) -> bool:
    batch = study.batch
    left = batch.assignments.filter(
        prolific_submission__status__in=LEFT_UNPAID, reserved_until__isnull=False
    )
    # Rejected work gives way first, since late work is the likelier of the two to be paid.
    leaver = left.filter(state=Assignment.State.REJECTED).first() or left.first()
    if leaver:
        locked(leaver)
    ledger.lock_budget(batch.project_id)
    more = ledger.reserved_for(batch, PLACES) + _cost(batch)
    try:
        ledger.reserve(batch, PLACES, more)
    except ledger.OverBudget:
        if leaver and left.filter(pk=leaver.pk).update(reserved_until=None):
            ledger.reserve(batch, ledger.subject_of(leaver), ZERO, assignment=leaver)
            ledger.reserve(batch, PLACES, more, owed=True)
        return leaver is not None
    return True


def hand_over(batch: Batch) -> None:
    """In the transaction that ties a place to an assignment, which has its own reservation."""
    ledger.lock_budget(batch.project_id)
    ledger.reserve(batch, PLACES, max(ledger.reserved_for(batch, PLACES) - _cost(batch), ZERO))


def _without_work(study: ProlificStudy) -> QuerySet[ProlificSubmission]:
    return study.submissions.filter(assignment=None, status__in=HOLDS_A_PLACE)


def _cost(batch: Batch) -> Decimal:
    return batch.reward + batch.fee
