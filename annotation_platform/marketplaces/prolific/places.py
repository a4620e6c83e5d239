"""How many places a study needs, and the money behind those that have no assignment yet.

Counts and reservation change together under the budget's lock.
"""

from decimal import Decimal
from math import ceil

from django.db import transaction
from django.db.models import F, Max, Q, QuerySet, Sum

from annotation_platform.crowd import ledger
from annotation_platform.crowd.gold_supply import usable_gold
from annotation_platform.crowd.models import ZERO, Assignment, Batch
from annotation_platform.marketplaces.models import ProlificStudy, ProlificSubmission
from annotation_platform.marketplaces.models.prolific import HOLDS_A_PLACE

PLACES = "places"


def taken(study: ProlificStudy) -> int:
    """Without those that a rejection on its way will reopen: a place added for them would stay."""
    reopening = Q(
        status=ProlificSubmission.Status.AWAITING_REVIEW,
        assignment__state=Assignment.State.REJECTED,
        assignment__receipt__error="",
    )
    return study.submissions.filter(status__in=HOLDS_A_PLACE).exclude(reopening).count()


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


def hand_over(batch: Batch) -> None:
    """In the transaction that ties a place to an assignment, which has its own reservation."""
    ledger.lock_budget(batch.project_id)
    ledger.reserve(batch, PLACES, max(ledger.reserved_for(batch, PLACES) - _cost(batch), ZERO))


def _without_work(study: ProlificStudy) -> QuerySet[ProlificSubmission]:
    return study.submissions.filter(assignment=None, status__in=HOLDS_A_PLACE)


def _cost(batch: Batch) -> Decimal:
    return batch.reward + batch.fee
