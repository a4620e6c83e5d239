"""Releases to learn from, and runs, for tests."""

from django.core.files.base import ContentFile
from django.utils import timezone

from annotation_platform.projects.jobs import cancel_job
from annotation_platform.spans.span import spans_to_json
from annotation_platform.training.corpora import upload_corpus
from annotation_platform.training.models import LabelCheck, Picks
from annotation_platform.training.predicting import request_prediction
from annotation_platform.training.runs import start_run
from tests.api.client import Form
from tests.builders import lead_of, make_listings, run_jobs
from tests.releases.rows import make_release, make_reviewed
from tests.review.rows import review
from tests.spans.learning import shop


def make_shop_release(project, size=40, **recipe):
    examples = shop.listings("shop", size)
    rows = [{"id": each.document.id, "text": each.document.text} for each in examples]
    listings = make_listings(project, rows)  # ids decide the split
    for listing, example in zip(listings, examples, strict=True):
        review(listing, spans=spans_to_json(example.spans))
    return make_release(project, **recipe)


def make_run(release, settings=None, **options):
    run = start_run(release, lead_of(release.project), settings=settings, **options)
    return finished(run)


def finished(row):
    run_jobs()
    return type(row).objects.get(pk=row.pk)


def make_corpus(project, kind, name, content):
    file = ContentFile(content.encode(), name=name)
    return finished(upload_corpus(project, lead_of(project), kind=kind, file=file))


def trained_and_used(project, name="A run"):
    """For the walks over every route. Its model is poor, so that it has errors to show."""
    words = ["pills", "tabs", "drops", "powder", "paste", "gel", "oil", "tea"]
    listings = make_reviewed(project, [f"{word} of LSD{n} {name}" for n, word in enumerate(words)])
    release = make_release(project, train=50, dev=50, test=0, keep_sides=False)
    cancel_job(start_run(release, lead_of(project)).job)
    run = make_run(release, {"iterations": 3, "l2": 1000}, name=name)
    now, picked = timezone.now(), [{"listing": listings[0].pk, "confidence": 0.5}]
    Picks.objects.create(run=run, count=1, candidates=1, picked=picked, finished_at=now)
    check = LabelCheck.objects.create(run=run, folds=2, folds_done=2, finished_at=now)
    for entry in release.entries.filter(split="train"):
        check.suspects.create(entry=entry, spans=[], suspicion=1)
    corpus = [make_corpus(project, "text", f"{name}.txt", name) for _ in range(2)][-1]
    return run, corpus, request_prediction(run, lead_of(project), [{"text": name}])


def training_bodies(run):
    adaptation = {
        "domain_listings": True,
        "domain_corpora": [run.project.corpora.first().pk],
        "task_release": run.release_id,
        "task_corpus": None,
        "terms": None,
    }
    return {
        "POST run-list": {
            "release": run.release_id,
            "name": "Next",
            "settings": {"model": "an/encoder", "epochs": 2, "dropout": 0.2, "use_title": False},
            "vary": {"model": ["an/encoder"], "learning_rate": [0.1, 0.2]},
            "seeds": 2,
            "drawn_trials": 1,
            "adaptation": adaptation,
        },
        "POST run-use-predict": {"documents": [{"text": "LSD", "title": ""}]},
        "POST run-use-picks": {"count": 2},
        "POST run-use-label-check": {"folds": 2},
        "POST corpus-list": Form(kind="text", file=("forum.txt", "LSD\n")),
    }
