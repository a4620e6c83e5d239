"""Taking a review back, so that its listing counts as unreviewed again."""

from django.db import transaction
from django.utils import timezone

from annotation_platform.consensus import aggregation
from annotation_platform.consensus.models import Consensus
from annotation_platform.corpus.models import Listing
from annotation_platform.crowd.work import slots
from annotation_platform.db.locks import locked
from annotation_platform.projects import audit, jobs
from annotation_platform.projects.models import User
from annotation_platform.review.label_studio.receiving import follow_withdrawal
from annotation_platform.review.models import Review
from annotation_platform.review.reviews import require_current
from annotation_platform.spans.aggregation import METHODS


@transaction.atomic
def withdraw_review(review: Review, actor: User) -> Review:
    """Withdraw a review. It stays in the history and in releases, and can be restored.

    It must be its listing's current one. Withdrawing it a second time changes nothing.
    """
    project = locked(review.project)
    review = locked(review)
    current = review.listing.reviews.filter(current=True).first()
    if review.withdrawn_at and current is None:
        return review
    require_current(current, review.pk)
    review.current, review.withdrawn_at, review.withdrawn_by = False, timezone.now(), actor
    review.save(update_fields=["current", "withdrawn_at", "withdrawn_by"])
    audit.record(project, actor, "review withdrawn", review=review.pk)
    follow_withdrawal(review.listing)
    _unlearn(review.listing)
    return review


def _unlearn(listing: Listing) -> None:
    """A consensus that learned from the review repeats its spans as certain until it is refitted.

    Once it counts as behind, the sweep fits it again, and no release is made from it before that.
    """
    reviewed_since = listing.reviews.earliest("created_at").created_at
    learners = [name for name, method in METHODS.items() if method.learns]
    consensuses = Consensus.objects.filter(project=listing.project_id, method__in=learners)
    taught = [
        consensus
        for consensus in consensuses
        if (consensus.computed_at and consensus.computed_at >= reviewed_since)
        or jobs.jobs_on(aggregation.JOB, consensus.pk).filter(finished_at=None).exists()
    ]
    answers = listing.answers.filter(batch__consensus_sources__consensus__in=taught)
    for batch_id in sorted(set(answers.values_list("batch", flat=True))):
        slots.note_changed_answers(batch_id)
