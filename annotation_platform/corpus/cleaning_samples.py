"""A few listings for each step of a cleaning, before and after. For leads only."""

from dataclasses import dataclass

from annotation_platform.corpus.cleaning_preview import original_of
from annotation_platform.corpus.models import Cleanable, Cleaning
from annotation_platform.spans.dataset import Document


@dataclass(frozen=True)
class Sample:
    step: str
    listing: int
    before: Document
    after: Cleanable


def cleaning_samples(cleaning: Cleaning) -> list[Sample]:
    """Sample listings before and after cleaning. Only the newest cleaning's texts are stored."""
    last_applied = cleaning.project.cleanings.exclude(applied_at=None).first()
    if cleaning.report is None or cleaning.outdated:
        return []
    if cleaning.applied_at and cleaning != last_applied:
        return []
    ids = {pk for sample in cleaning.samples.values() for pk in sample}
    listings = cleaning.project.listings.select_related("original").in_bulk(ids)
    planned = {change.listing_id: change for change in cleaning.changes.filter(listing__in=ids)}
    return [
        Sample(step["name"], pk, original_of(listings[pk]), planned.get(pk) or listings[pk])
        for step in cleaning.report["steps"]
        for pk in cleaning.samples.get(step["name"], [])
        if pk in listings
    ]
