"""Applying a previewed cleaning, and restoring what it dropped."""

from typing import Any

from django.db import transaction
from django.db.models import Count, F, OuterRef, QuerySet, Subquery
from django.utils import timezone

from annotation_platform.corpus.chunks import chunks
from annotation_platform.corpus.freezing import hold_texts, is_frozen
from annotation_platform.corpus.imports import corpus_lane
from annotation_platform.corpus.models import Cleanable, Cleaning, Listing, Original, PlannedChange
from annotation_platform.projects import audit, jobs
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.locks import locked
from annotation_platform.projects.models import User

JOB = "apply cleaning"


@transaction.atomic
def start_cleaning(cleaning: Cleaning, actor: User) -> Cleaning:
    cleaning = locked(cleaning)
    if not cleaning.can_apply:
        raise Refusal(f"This cleaning is {cleaning.state}. Only a finished preview can be applied.")
    _check_current(cleaning)
    cleaning.applied_by = actor
    cleaning.job = jobs.enqueue(
        cleaning.project, JOB, cleaning.pk, lane=corpus_lane(cleaning.project)
    )
    cleaning.save(update_fields=["applied_by", "job"])
    return cleaning


def apply_cleaning(cleaning_id: int, progress: Progress) -> None:
    """Exactly what the preview showed, in one transaction, except where a text froze since."""
    cleaning = Cleaning.objects.select_related("project").get(pk=cleaning_id)
    progress(0.1)
    with transaction.atomic():
        hold_texts(cleaning.project)
        cleaning = locked(cleaning)
        if cleaning.applied_at or cleaning.report is None:
            return
        _check_current(cleaning)
        late = cleaning.project.listings.filter(is_frozen(), planned_changes__cleaning=cleaning)
        cleaning.report["frozen"] += cleaning.changes.filter(listing__in=late).delete()[0]
        cleaning.changes.filter(listing__restored=True).update(drop_reason="", drop_detail="")
        _keep_originals(cleaning)
        planned = cleaning.changes.filter(listing=OuterRef("pk"))
        columns = [field.name for field in Cleanable._meta.fields]
        Listing.objects.filter(pk__in=cleaning.changes.values("listing")).update(
            **{name: Subquery(planned.values(name)) for name in columns}
        )
        _recount(cleaning.report, cleaning.changes.all())
        cleaning.changes.all().delete()
        cleaning.applied_at = timezone.now()
        cleaning.save(update_fields=["report", "applied_at"])
        counts = {name: cleaning.report[name] for name in ("read", "kept", "frozen")}
        audit.record(cleaning.project, cleaning.applied_by, "listings cleaned", **counts)


@transaction.atomic
def restore_listing(listing: Listing, actor: User) -> Listing:
    """Its text was cleaned when it was dropped, and stays so."""
    hold_texts(listing.project)
    listing = locked(listing)
    if not listing.drop_reason:
        return listing
    if not listing.text.strip():
        raise Refusal("Cleaning left no text of this listing. Clean again with fewer steps.")
    reason = listing.drop_reason
    listing.drop_reason, listing.drop_detail, listing.restored = "", "", True
    listing.save(update_fields=["drop_reason", "drop_detail", "restored"])
    audit.record(listing.project, actor, "listing restored", listing=listing.pk, reason=reason)
    return listing


def _check_current(cleaning: Cleaning) -> None:
    if cleaning.outdated:
        raise Refusal("A later preview has taken the place of this one.")
    if cleaning.project.listings.filter(pk__gt=cleaning.last_listing).exists():
        raise Refusal("Listings were imported after this preview. Preview again.")


def _keep_originals(cleaning: Cleaning) -> None:
    first_changes = cleaning.changes.filter(listing__original=None).exclude(
        title=F("listing__title"), text=F("listing__text"), metadata=F("listing__metadata")
    )
    for ids in chunks(list(first_changes.values_list("listing", flat=True))):
        rows = Listing.objects.filter(pk__in=ids).values("title", "text", "metadata", "pk")
        Original.objects.bulk_create(Original(**row) for row in rows)


def _recount(report: dict[str, Any], changes: QuerySet[PlannedChange]) -> None:
    dropped = dict(changes.values_list("drop_reason").annotate(Count("pk")))
    for step in report["steps"]:
        step["dropped"] = dropped.get(step["name"], 0)
    report["kept"] = report["read"] - sum(step["dropped"] for step in report["steps"])
