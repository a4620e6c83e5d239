"""A consensus whose method learns is shown the reviews and the gold."""

from annotation_platform.consensus import aggregation
from annotation_platform.consensus.models import Consensus
from annotation_platform.projects import jobs
from annotation_platform.projects.job_runner import Progress
from annotation_platform.review.reviews import current_reviews
from annotation_platform.spans.aggregation import METHODS
from annotation_platform.spans.dataset import Dataset, Document
from annotation_platform.spans.gold import gold_from_json
from annotation_platform.spans.span import Spans

# Fitting again after every review would keep reshuffling the queue under the expert.
NEW_REVIEWS, GROWTH = 10, 1.25


def compute_consensus(consensus_id: int, progress: Progress) -> None:
    aggregation.compute_consensus(consensus_id, progress, _expert_spans)


def refresh_outgrown_consensus() -> None:
    """Fit again once there are clearly more reviews than the last fit saw."""
    learners = [name for name, method in METHODS.items() if method.learns]
    computed = Consensus.objects.filter(method__in=learners).exclude(computed_at=None)
    for consensus in computed.select_related("project"):
        if _is_outgrown(consensus):
            jobs.enqueue_when_rested(consensus.project, aggregation.JOB, consensus.pk)


def _is_outgrown(consensus: Consensus) -> bool:
    """It reads a few index entries for each new review, however many older ones there are."""
    reviews = current_reviews(consensus.project).order_by("created_at")
    new = reviews.filter(created_at__gt=consensus.computed_at).count()
    older = reviews.filter(created_at__lte=consensus.computed_at)
    return new >= NEW_REVIEWS and not older[int(new / (GROWTH - 1)) :].exists()


def _expert_spans(consensus: Consensus, dataset: Dataset) -> dict[str, Spans]:
    """Gold listings join `dataset`, since their text teaches even where no answer counts."""
    stored = {}
    gold = consensus.project.gold_questions.filter(active=True)
    for pk, text, spans in gold.values_list("listing", "listing__text", "spans"):
        dataset.documents.setdefault(str(pk), Document(str(pk), text))
        stored[str(pk)] = spans
    for pk, spans in current_reviews(consensus.project).values_list("listing", "spans").iterator():
        if str(pk) in dataset.documents:
            stored.setdefault(str(pk), spans)
    return {key: tuple(each.span for each in gold_from_json(own)) for key, own in stored.items()}
