"""The spans that a machine has put on a batch's listings, for its annotators to correct."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef

from annotation_platform.corpus.chunks import chunks
from annotation_platform.crowd.models import Batch, BatchListing
from annotation_platform.guidelines.label_maps import relabelled
from annotation_platform.spans.overlap import without_overlaps
from annotation_platform.spans.span import Spans


def pre_annotations(batch: Batch, listing_ids: Iterable[int]) -> dict[int, Spans]:
    """By listing, as the editor shows them: in the batch's own labels, and without overlaps."""
    if batch.pre_annotator is None:
        return {}
    source, offered = batch.pre_annotator.batch, _offered_names(batch)
    found = {}
    for ids in chunks(listing_ids):
        for pk, stored in source.answers.filter(listing__in=ids).values_list("listing", "spans"):
            spans = (span for span in source.read_spans(stored) if span.label in offered)
            found[pk] = without_overlaps(relabelled(spans, offered))
    return found


def awaiting_pre_annotation(batch: Batch) -> list[int]:
    """The listings that the batch's machine has not answered."""
    if batch.pre_annotator is None:
        return []
    answered = BatchListing.objects.filter(
        batch=batch.pre_annotator.batch_id, listing=OuterRef("listing"), answered=1
    )
    return list(batch.entries.filter(~Exists(answered)).values_list("listing", flat=True))


def pre_annotation_problem(batch: Batch) -> str:
    """Why the draft cannot open yet, if so: all who get a listing must start from the same."""
    if not (missing := len(awaiting_pre_annotation(batch))):
        return ""
    return (
        f"“{batch.pre_annotator}” has not answered {missing:,} of this batch's listings. "
        "Let it finish, or go without pre-annotation."
    )


def _offered_names(batch: Batch) -> dict[str, str]:
    """The batch's name for each of today's labels. Of several that were merged, the namesake."""
    names = [label["name"] for label in batch.labels]
    by_today = {today: name for name in names if (today := batch.label_map.get(name, name))}
    return by_today | {name: name for name in names if batch.label_map.get(name, name) == name}
