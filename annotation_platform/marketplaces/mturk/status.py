"""Where a batch stands on MTurk, and what a lead should do about it. From our own records."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from django.db.models import Count, F, Q, Sum
from django.utils import timezone

from annotation_platform.crowd.models import Assignment, Batch
from annotation_platform.marketplaces.models import MturkRun, Receipt
from annotation_platform.marketplaces.mturk.planning import has_quiz, quiz_places_left
from annotation_platform.marketplaces.mturk.runs import hits_of, lapsed_hits, quiz_cost, run_of
from annotation_platform.marketplaces.receipts import auto_approval_warning

_GOOD_APPROVAL_PERCENT = 98


@dataclass(frozen=True)
class Status:
    hits: int
    open_places: int
    ends_at: datetime
    quiz_places_left: int | None
    quiz_cost: Decimal
    warnings: list[str]
    fingerprint: str


def status_of(batch: Batch) -> Status:
    run = run_of(batch)
    published = hits_of(batch).exclude(remote_id="")
    totals = published.aggregate(hits=Count("pk"), open=Sum("hit__open_places"))
    quiz_places = quiz_places_left(run) if has_quiz(batch) else None
    warnings = [_stall_warning(run, quiz_places), auto_approval_warning(batch)]
    if batch.assignments.filter(state=Assignment.State.SUBMITTED).exists():
        warnings.append(rejection_warning(batch))
    return Status(
        hits=totals["hits"],
        open_places=totals["open"] or 0,
        ends_at=run.ends_at,
        quiz_places_left=quiz_places,
        quiz_cost=quiz_cost(batch).total,
        warnings=list(filter(None, warnings)),
        fingerprint=run.fingerprint,
    )


def rejection_warning(batch: Batch, rejections: int = 1) -> str:
    """Warn if so many more rejections would give the account a poor approval rate, or return ""."""
    if not rejections:
        return ""
    work = Assignment.objects.filter(batch__marketplace=batch.marketplace, batch__mode=batch.mode)
    was_paid = Q(state=Assignment.State.APPROVED) | Q(receipt__state=Receipt.State.APPROVED)
    approved = work.filter(was_paid).count()
    rejected = work.filter(state=Assignment.State.REJECTED).exclude(was_paid).count()
    percent = 100 * approved // (approved + rejected + rejections)
    if percent >= _GOOD_APPROVAL_PERCENT:
        return ""
    return (
        f"Rejecting {rejections:,} more would put the account's approval rate at {percent}%, "
        f"counting the work decided here. Many annotators avoid requesters under "
        f"{_GOOD_APPROVAL_PERCENT}%."
    )


def _stall_warning(run: MturkRun, quiz_places: int | None) -> str:
    batch = run.batch
    if batch.state == Batch.State.CLOSED or not batch.entries.filter(answered__lt=F("wanted")):
        return ""
    if run.ends_at <= timezone.now() or lapsed_hits(run).exists():
        return "HITs have expired with answers still missing. Add hours to offer them again."
    if quiz_places is not None and quiz_places <= 0:
        return "The quiz has no places left, so no newcomer can join. Add some if work has stalled."
    return ""
