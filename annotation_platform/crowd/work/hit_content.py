"""All that an annotator's browser learns of a HIT. No id and no metadata goes with it."""

from collections.abc import Sequence
from typing import Any

from django.utils import timezone

from annotation_platform.corpus.models import Listing
from annotation_platform.crowd.batches.candidates import asked_in
from annotation_platform.crowd.batches.pre_annotations import pre_annotations
from annotation_platform.crowd.models import Assignment, Batch
from annotation_platform.crowd.work.submissions import hit_listings
from annotation_platform.spans.span import spans_to_json


def hit_content(assignment: Assignment) -> dict[str, Any]:
    seconds_left = (assignment.expires_at - timezone.now()).total_seconds()
    content = _content(assignment.batch, hit_listings(assignment.hit), max(0, int(seconds_left)))
    return content | {"is_quiz": assignment.hit.is_quiz}


def preview_content(batch: Batch) -> dict[str, Any]:
    entries = batch.entries.select_related("listing")[: batch.listings_per_hit]
    return _content(batch, [entry.listing for entry in entries], batch.minutes_allowed * 60)


def shown_listings(batch: Batch, listings: Sequence[Listing]) -> list[dict[str, Any]]:
    """The listings as the editor gets them. Candidates come without labels, to sway nobody."""
    ids = [listing.pk for listing in listings]
    asked, marked = asked_in(batch, ids), pre_annotations(batch, ids)
    return [
        {"title": listing.title, "text": listing.text}
        | asked.get(listing.pk, {})
        | ({"spans": spans_to_json(marked[listing.pk])} if listing.pk in marked else {})
        for listing in listings
    ]


def _content(batch: Batch, listings: Sequence[Listing], seconds_left: int) -> dict[str, Any]:
    return {
        "labels": batch.labels,
        "listings": shown_listings(batch, listings),
        "seconds_left": seconds_left,
    }
