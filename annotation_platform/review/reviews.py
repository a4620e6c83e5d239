"""Saving a review. Every way of reviewing ends here, so none can overwrite another unseen."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotation_platform.corpus.freezing import hold_texts
from annotation_platform.corpus.models import Listing
from annotation_platform.guidelines.versions import newest_version
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.fingerprints import Outdated
from annotation_platform.projects.models import Project, User
from annotation_platform.review.models import Review
from annotation_platform.review.todays_labels import checked_gold, relabelled_proposal, todays_map
from annotation_platform.spans.gold import gold_to_json
from annotation_platform.spans.reviewing.effort import Changes, count_changes
from annotation_platform.spans.span import spans_from_json
from annotation_platform.spans.text import check_text

NOTE_CHARACTERS = 2000


class Conflict(Outdated):
    """The listing's review is no longer the one that the caller saw."""

    def __init__(self, current: Review | None) -> None:
        if current:
            message = "Someone else has reviewed this listing meanwhile."
        else:
            message = "This listing's review was withdrawn meanwhile."
        super().__init__(message, {"review": current})
        self.current = current


def current_reviews(project: Project) -> QuerySet[Review]:
    return project.reviews.filter(current=True)


def require_current(current: Review | None, replaces: int | None) -> None:
    """Refuse unless the caller saw the current review. Reviews never change, so the id suffices."""
    if (current and current.pk) != replaces:
        raise Conflict(current)


def changes_made(
    spans: list[dict[str, Any]], proposed: list[dict[str, Any]] | None
) -> Changes | None:
    """What a review changed. It is stored, since counting for all reviews would slow a page."""
    if proposed is None:
        return None
    return count_changes(spans_from_json(spans), spans_from_json(proposed))


@transaction.atomic
def save_review(
    listing: Listing,
    actor: User | None,
    *,
    spans: object,
    replaces: int | None,
    source: str = Review.Source.BUILT_IN,
    proposed: list[dict[str, Any]] | None = None,
    method: str = "",
    note: str = "",
    seconds: float | None = None,
) -> Review:
    """Save a review. `replaces` is the id of the one that the caller saw, or None if they saw none.

    Saving what is there already changes nothing, so a repeated request is harmless.
    """
    project = listing.project
    hold_texts(project)
    listing.refresh_from_db(fields=["length", "drop_reason"])
    if listing.drop_reason:
        raise Refusal("This listing was dropped by cleaning. Restore it first.")
    checked = gold_to_json(checked_gold(listing, spans, proposed))
    note = check_text(note, "the note", NOTE_CHARACTERS).strip()
    current = listing.reviews.filter(current=True).first()
    if current and current.spans == checked and note in ("", current.note):
        return current
    require_current(current, replaces)
    if current:
        listing.reviews.filter(pk=current.pk).update(current=False)
        proposed, method = current.proposed, current.method
    elif proposed and (targets := todays_map(project)):
        proposed = relabelled_proposal(proposed, targets)
    return project.reviews.create(
        listing=listing,
        spans=checked,
        proposed=proposed,
        changes=changes_made(checked, proposed),
        method=method,
        source=source,
        reviewer=actor,
        guideline=newest_version(project),
        note=note,
        seconds=seconds,
    )
