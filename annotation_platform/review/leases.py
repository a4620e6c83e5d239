"""Who is working on which listing, so that two experts never get the same one by accident.

Every change takes the project's lock, as saving a review does.
"""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation_platform.corpus.models import Listing
from annotation_platform.db.locks import locked
from annotation_platform.projects.models import Project, User
from annotation_platform.review.models import ReviewLease, ReviewSkip, StudioTask
from annotation_platform.review.queue import Queue

LEASE = timedelta(minutes=10)


@transaction.atomic
def take_next(
    project: Project, reviewer: User, queue: Queue, *, besides: Collection[int] = ()
) -> Listing | None:
    """Lease the first waiting listing that nobody else holds and that is not in `besides`."""
    locked(project)
    free = queue.waiting.exclude(pk__in=held_by_others(project, reviewer).values("listing"))
    free = free.exclude(pk__in=skips(project, reviewer).values("listing")).exclude(pk__in=besides)
    free = free.exclude(pk__in=in_label_studio(project).values("listing"))
    if listing := free.first():
        _lease(listing.pk, reviewer)
    return listing


@transaction.atomic
def hold(project: Project, reviewer: User, listing_ids: Collection[int]) -> dict[int, User]:
    """Take or renew the leases that can be had. Returns who holds the others."""
    locked(project)
    taken = held_by_others(project, reviewer).filter(listing__in=listing_ids)
    holders = {lease.listing_id: lease.reviewer for lease in taken.select_related("reviewer")}
    for pk in project.listings.filter(pk__in=listing_ids).values_list("pk", flat=True):
        if pk not in holders:
            _lease(pk, reviewer)
    return holders


def release(listing: Listing, reviewer: User) -> None:
    ReviewLease.objects.filter(listing=listing, reviewer=reviewer).delete()


@transaction.atomic
def skip(listing: Listing, reviewer: User) -> None:
    """Stop serving the listing to this reviewer, and leave it to the others."""
    locked(listing.project)
    release(listing, reviewer)
    ReviewSkip.objects.get_or_create(listing=listing, reviewer=reviewer)


def bring_back_skipped(project: Project, reviewer: User) -> None:
    skips(project, reviewer).delete()


def skips(project: Project, reviewer: User) -> QuerySet[ReviewSkip]:
    return ReviewSkip.objects.filter(listing__project=project, reviewer=reviewer)


def held_by_others(project: Project, reviewer: User) -> QuerySet[ReviewLease]:
    running = ReviewLease.objects.filter(listing__project=project, expires_at__gt=timezone.now())
    return running.exclude(reviewer=reviewer)


def in_label_studio(project: Project) -> QuerySet[StudioTask]:
    return StudioTask.objects.filter(studio__project=project, state__in=StudioTask.OUT)


def passed_over(project: Project, reviewer: User, queue: Queue) -> dict[str, int]:
    """How many of the waiting listings this reviewer is not served, and why."""
    reasons = {
        "skipped": skips(project, reviewer),
        "held": held_by_others(project, reviewer),
        "in_label_studio": in_label_studio(project),
    }
    return {
        reason: queue.waiting.filter(pk__in=rows.values("listing")).count()
        for reason, rows in reasons.items()
    }


def delete_expired_leases() -> None:
    """Delete expired leases, which hold no listing but would keep its text frozen."""
    expired = ReviewLease.objects.filter(expires_at__lte=timezone.now())
    if expired.exists():
        expired.delete()


def _lease(listing_id: int, reviewer: User) -> None:
    terms = {"reviewer": reviewer, "expires_at": timezone.now() + LEASE}
    ReviewLease.objects.update_or_create(listing_id=listing_id, defaults=terms)
