"""A model's spans on pasted text. The CRF answers at once, and an encoder through a worker."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation_platform.projects.clock import within
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.models import Job, User
from annotation_platform.spans import limits
from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.text import check_text
from annotation_platform.training import queueing
from annotation_platform.training.examples import predicted_spans
from annotation_platform.training.loading import model_of
from annotation_platform.training.models import PredictionRequest, Run

MOST_DOCUMENTS = 100
KEPT_FOR = timedelta(hours=1)


def request_prediction(
    run: Run, actor: User, documents: Sequence[Mapping[str, str]]
) -> PredictionRequest:
    """Ask a run's model to annotate documents. Each has a "text", and perhaps a "title"."""
    run.require_model()
    request = PredictionRequest(
        project=run.project, run=run, asked_by=actor, documents=_checked(documents)
    )
    if not run.uses_encoder:
        request.results, request.finished_at = _results(request), timezone.now()
    with transaction.atomic():
        request.save()
        if not request.finished_at:
            request.job = queueing.enqueue(
                run.project, queueing.PREDICT_JOB, request.pk, encoder=True
            )
            request.save(update_fields=["job"])
    return request


def predictions_of(user: User) -> QuerySet[PredictionRequest]:
    """The user's own predictions. Pasted text is private: not even a lead reads someone else's."""
    return PredictionRequest.objects.filter(asked_by=user)


def answer_request(request_id: int, progress: Progress) -> None:
    waiting = PredictionRequest.objects.filter(pk=request_id, finished_at=None)
    if request := waiting.first():
        waiting.update(results=_results(request), finished_at=timezone.now())


def delete_old_predictions() -> None:
    """Delete old predictions, since pasted text is no part of the project. Waiting ones stay."""
    long_finished = Q(finished_at__isnull=False) & ~within("finished_at", KEPT_FOR)
    ended = Job.objects.filter(long_finished, kind=queueing.PREDICT_JOB)
    old = PredictionRequest.objects.filter(long_finished)
    for rows in old, PredictionRequest.objects.filter(job__in=ended), ended:
        if rows.exists():
            rows.delete()


def _checked(documents: Sequence[Mapping[str, str]]) -> list[dict[str, str]]:
    if not 1 <= len(documents) <= MOST_DOCUMENTS:
        raise InputError(f"send from 1 to {MOST_DOCUMENTS} texts at a time")
    checked = [
        {
            "text": check_text(each.get("text"), "the text"),
            "title": check_text(each.get("title", ""), "the title"),
        }
        for each in documents
    ]
    size, limit = sum(len(d["text"]) + len(d["title"]) for d in checked), limits.LISTING_CHARACTERS
    if size > limit:
        raise InputError(f"this is {size:,} characters; the limit is {limit:,} at a time")
    return checked


def _results(request: PredictionRequest) -> list[dict[str, Any]]:
    documents = [Document(str(number), **each) for number, each in enumerate(request.documents)]
    return [
        {"spans": predicted_spans(each), "confidence": each.confidence}
        for each in model_of(request.run).predict(documents)
    ]
