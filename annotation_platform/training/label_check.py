"""Pointing the expert to likely wrong labels in a release's train split.

Dev and test are left alone: mending them only where a model disagrees would flatter the next.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.shortcuts import get_object_or_404
from django.utils import timezone

from annotation_platform.corpus.models import Listing
from annotation_platform.db.inserting import insert_rows
from annotation_platform.db.locks import locked
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.models import Project, User
from annotation_platform.review.models import Review
from annotation_platform.review.queue import Queue, review_consensus
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.learning import engine
from annotation_platform.spans.learning.examples import Corpus, Example
from annotation_platform.spans.learning.label_errors import fold_numbers, suspicion
from annotation_platform.spans.learning.model import Model
from annotation_platform.training import queueing, storage
from annotation_platform.training.encoders import refuse_folder_by_name
from annotation_platform.training.examples import predicted_spans, split_examples
from annotation_platform.training.loading import forget_models
from annotation_platform.training.models import LabelCheck, Run, Suspect

DEFAULT_FOLDS = 4
MOST_FOLDS = 10
_SUSPECT = ("entry_id", "spans", "suspicion")


@transaction.atomic
def start_label_check(run: Run, actor: User, *, folds: int = DEFAULT_FOLDS) -> LabelCheck:
    """Queue a search for label errors, which replaces the run's last one."""
    if not 2 <= folds <= MOST_FOLDS:
        raise InputError(f"a check takes from 2 to {MOST_FOLDS} folds")
    locked(run).require_model()
    run.release.require_available()
    if earlier := LabelCheck.objects.filter(run=run).first():
        if earlier.is_active:
            raise Refusal("The labels are being checked already.")
        earlier.delete()
    check, encoder = LabelCheck.objects.create(run=run, folds=folds), run.uses_encoder
    check.job = queueing.enqueue(run.project, queueing.CHECK_JOB, check.pk, encoder=encoder)
    check.save(update_fields=["job"])
    audit.record(run.project, actor, "label check started", run=run.pk, folds=folds)
    return check


def check_labels(check_id: int, progress: Progress) -> None:
    """Run the search for label errors. After a crash it resumes at the fold that was under way."""
    check = LabelCheck.objects.filter(pk=check_id, finished_at=None).first()
    if check is None:
        return
    check.run.release.require_available()
    if check.run.uses_encoder:
        refuse_folder_by_name(check.run.model_settings.model)
    forget_models()
    train, dev = (split_examples(check.run.release, split) for split in ("train", "dev"))
    numbered = list(
        zip(fold_numbers(train, check.folds, check.run.model_settings.seed), train, strict=True)
    )
    for fold in range(check.folds_done, check.folds):
        others = Corpus([example for number, example in numbered if number != fold], dev)
        with storage.scratch(f"project-{check.run.project_id}-check-{check.pk}") as folder:
            own = [example for number, example in numbered if number == fold]
            suspects = _suspects(_fit(check, others, folder, progress), own)
        with transaction.atomic():
            check.folds_done = fold + 1
            progress(check.folds_done / check.folds)  # here, so a replaced attempt cannot commit
            insert_rows(Suspect(label_check=check), _SUSPECT, suspects, plain=True)
            check.finished_at = timezone.now() if check.folds_done == check.folds else None
            check.save(update_fields=["folds_done", "finished_at"])


def suspects_of(run: Run) -> QuerySet[Suspect]:
    """The likely label errors, the likeliest first, each with its listing's current review's id."""
    review = Review.objects.filter(listing=OuterRef("entry__listing"), current=True)
    suspects = Suspect.objects.filter(label_check__run=run, label_check__finished_at__isnull=False)
    return suspects.annotate(review=Subquery(review.values("pk"))).select_related("entry__listing")


def suspects_queue(project: Project, run_id: int) -> Queue:
    run = get_object_or_404(project.runs, pk=run_id)
    listings = Listing.objects.filter(release_entries__suspicions__label_check__run=run)
    listings = listings.order_by("-release_entries__suspicions__suspicion", "pk")
    return Queue(f"Likely label errors, by {run}", listings, review_consensus(project))


def _fit(check: LabelCheck, corpus: Corpus, folder: Path, progress: Progress) -> Model:
    """Without the run's adaptation, whose data may hold these very labels."""
    settings = check.run.model_settings.changed({"few_shot": 0})
    corpus.check(settings)
    engine.fit(
        settings,
        corpus,
        folder,
        lambda report: progress((check.folds_done + report.step / report.steps) / check.folds),
    )
    return engine.load_model(folder, settings.device)


def _suspects(model: Model, examples: Sequence[Example]) -> list[tuple[int, str, float]]:
    predictions = model.predict(example.document for example in examples)
    return [
        (int(example.document.id), json.dumps(predicted_spans(prediction)), float(doubt))
        for example, prediction in zip(examples, predictions, strict=True)
        if (doubt := suspicion(example.spans, prediction)) > 0
    ]
