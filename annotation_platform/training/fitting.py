"""The job of a run: from a release to a stored model and its spans on dev and test."""

import json
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from annotation_platform.db.inserting import insert_rows
from annotation_platform.projects.job_runner import Progress
from annotation_platform.spans.learning.engine import load_model
from annotation_platform.spans.learning.examples import Corpus
from annotation_platform.spans.learning.search import Outcome, search
from annotation_platform.training import storage
from annotation_platform.training.adaptation import corpus_for
from annotation_platform.training.encoders import refuse_folder_by_name
from annotation_platform.training.examples import predicted_spans
from annotation_platform.training.loading import forget_models
from annotation_platform.training.models import Run, ScoredListing
from annotation_platform.training.reporting import Reporter


def train_model(run_id: int, progress: Progress) -> None:
    run = Run.objects.filter(pk=run_id, finished_at=None).first()
    if run is None:
        return
    for model in {s.model for s in run.plan.every_run(run.model_settings) if not s.is_crf}:
        refuse_folder_by_name(model)
    forget_models()
    with storage.scratch(f"project-{run.project_id}-run-{run.pk}") as work:
        mirror = storage.Mirror(work, run.storage_folder, run.checkpoint)
        corpus, run.adapted_on = corpus_for(run, work)
        stages = [*(name for name in ("domain", "task") if getattr(corpus, name)), "train"]
        reporter = Reporter(run, mirror, stages, progress)
        outcome = search(run.model_settings, run.plan, corpus, work / "model", reporter)
        reporter.flush()
        scored = _score_listings(corpus, work / "model", outcome.record.settings.device)
        run.files = storage.Mirror(work / "model", run.storage_folder, {}).store()
    _finish(run, outcome, scored, progress)
    # Checkpoints go, and whatever a killed attempt uploaded and never committed.
    storage.delete_stored(storage.stored_names(run.storage_folder), keep=run.files.values())


def _score_listings(corpus: Corpus, folder: Path, device: str) -> list[tuple[int, str]]:
    """Each entry's id, with the model's spans as JSON."""
    model = load_model(folder, device)
    return [
        (int(each.document), json.dumps(predicted_spans(each)))
        for split in (corpus.dev, corpus.test or ())
        for each in model.predict(example.document for example in split)
    ]


@transaction.atomic
def _finish(run: Run, outcome: Outcome, scored: list[tuple[int, str]], progress: Progress) -> None:
    progress(1)  # in this transaction, so that a cancelled or replaced attempt cannot commit
    run.chosen = run.plan.every_run(run.model_settings).index(outcome.record.settings) + 1
    run.record, run.trials = outcome.record.as_json(), [t.as_json() for t in outcome.trials]
    run.checkpoint, run.finished_at = {}, timezone.now()
    run.save()
    insert_rows(ScoredListing(run=run), ["entry_id", "spans"], scored, plain=True)
