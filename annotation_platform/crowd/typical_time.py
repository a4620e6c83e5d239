"""How long a listing takes, in a way that nobody can stretch by leaving a page open."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from statistics import median, median_low
from typing import NamedTuple

from django.db.models import Avg, QuerySet

from annotation_platform.crowd.models import Answer, Batch

FEWEST_ANNOTATORS = 2
"""One person's time alone would be theirs to choose."""
_GUESSED_SECONDS_TO_START, _GUESSED_CHARACTERS_A_SECOND = 10, 15
_BATCHES_TO_TRY = 3


class Forecast(NamedTuple):
    seconds: float
    measured_in: Batch | None
    """None where it is a guess from the texts' length."""


def typical_seconds(
    batches: QuerySet[Batch] | Iterable[Batch], without: Collection[int] = ()
) -> dict[int, float]:
    """For one listing, by batch: the lower median of its annotators' own medians."""
    timed = Answer.objects.filter(
        batch__in=batches, assignment__isnull=False, seconds__gt=0, rejected=False, untrusted=False
    ).exclude(annotator__in=without)
    paces: dict[int, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    by_assignment = timed.values_list("batch", "annotator", "assignment").annotate(Avg("seconds"))
    for batch_id, annotator_id, _, seconds in by_assignment.order_by():
        paces[batch_id][annotator_id].append(seconds)
    return {
        batch_id: median_low(map(median, by_annotator.values()))
        for batch_id, by_annotator in paces.items()
        if len(by_annotator) >= FEWEST_ANNOTATORS
    }


def forecast_seconds(batch: Batch, without: Collection[int]) -> Forecast:
    """For one listing of a draft: the newest measured time, scaled to the length of its texts.

    The times of the annotators in `without` do not count.
    """
    worked = batch.project.batches.filter(mode=Batch.Mode.LIVE, revision__gt=0)
    for earlier in worked.exclude(state=Batch.State.IMPORTED)[:_BATCHES_TO_TRY]:
        if seconds := typical_seconds([earlier], without).get(earlier.pk):
            return Forecast(seconds * _guess(batch) / _guess(earlier), earlier)
    return Forecast(_guess(batch), None)


def _guess(batch: Batch) -> float:
    length: float = batch.entries.aggregate(mean=Avg("listing__length", default=0))["mean"]
    return _GUESSED_SECONDS_TO_START + length / _GUESSED_CHARACTERS_A_SECOND
