"""The listings to annotate next: those that a model doubts, and no two alike."""

import random

from django.db import transaction
from django.utils import timezone

from annotation_platform.corpus.models import Listing
from annotation_platform.crowd.batches.selection import Selection, select_listings
from annotation_platform.db.chunks import chunks
from annotation_platform.db.locks import locked
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.models import User
from annotation_platform.review.reviews import current_reviews
from annotation_platform.spans.dataset import Document, Prediction
from annotation_platform.spans.errors import InputError
from annotation_platform.training import queueing
from annotation_platform.training.loading import model_of
from annotation_platform.training.models import Picks, Run

DEFAULT_COUNT = 50
MOST_PICKS = 200  # their ids travel to the batch form in a link
MOST_CANDIDATES = 5000
_READ_AT_ONCE = 100


@transaction.atomic
def start_picking(run: Run, actor: User, *, count: int = DEFAULT_COUNT) -> Picks:
    """Have the model pick listings to annotate next. They replace the run's last picks."""
    if not 1 <= count <= MOST_PICKS:
        raise InputError(f"a model picks from 1 to {MOST_PICKS} listings at a time")
    locked(run).require_model()
    if earlier := Picks.objects.filter(run=run).first():
        if earlier.is_active:
            raise Refusal("This model is picking listings already.")
        earlier.delete()
    picks = Picks.objects.create(run=run, count=count)
    picks.job = queueing.enqueue(run.project, queueing.PICK_JOB, picks.pk, encoder=run.uses_encoder)
    picks.save(update_fields=["job"])
    audit.record(run.project, actor, "listings picked", run=run.pk, count=count)
    return picks


def pick_listings(picks_id: int, progress: Progress) -> None:
    from annotation_platform.spans.learning.picking import pick  # scikit-learn is slow to import

    picks = Picks.objects.filter(pk=picks_id, finished_at=None).first()
    if picks is None:
        return
    documents, model = _candidates(picks.run), model_of(picks.run)
    predictions: list[Prediction] = []
    for first in range(0, len(documents), _READ_AT_ONCE):
        predictions += model.predict(documents[first : first + _READ_AT_ONCE])
        progress(len(predictions) / len(documents))
    confidence = {each.document: each.confidence for each in predictions}
    chosen = pick(documents, predictions, picks.count)
    picks.picked = [{"listing": int(key), "confidence": confidence[key]} for key in chosen]
    picks.candidates, picks.finished_at = len(documents), timezone.now()
    picks.save(update_fields=["picked", "candidates", "finished_at"])


def _candidates(run: Run) -> list[Document]:
    """Listings that are in no batch, review or release of this model."""
    free = set(select_listings(run.project, Selection()))
    free.difference_update(
        run.release.entries.values_list("listing", flat=True),
        current_reviews(run.project).values_list("listing", flat=True),
    )
    if not free:
        raise Refusal("Every listing is in a batch or reviewed. Import more to pick from.")
    drawn = random.Random(run.model_settings.seed).sample(
        sorted(free), min(len(free), MOST_CANDIDATES)
    )
    return [
        Document(str(pk), text, title)
        for ids in chunks(sorted(drawn))
        for pk, text, title in Listing.objects.filter(pk__in=ids).values_list("pk", "text", "title")
    ]
