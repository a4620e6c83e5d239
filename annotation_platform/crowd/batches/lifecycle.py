"""Making a batch, and moving it between its states."""

from dataclasses import replace
from typing import Any

from django.db import transaction

from annotation_platform.crowd.batches.candidates import Verifying, what_to_verify
from annotation_platform.crowd.batches.contacts import contacts_problem
from annotation_platform.crowd.batches.pre_annotations import pre_annotation_problem
from annotation_platform.crowd.batches.redone import redone_answers
from annotation_platform.crowd.batches.selection import Selection, select_listings
from annotation_platform.crowd.kinds.verify import Verify
from annotation_platform.crowd.models import Batch, BatchListing
from annotation_platform.crowd.models.batches import CHANGEABLE, CHANGEABLE_IN_A_DRAFT
from annotation_platform.db.inserting import insert_rows
from annotation_platform.db.locks import locked
from annotation_platform.guidelines.label_maps import label_map_for
from annotation_platform.guidelines.versions import version_for_batch
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Project, User

_State = Batch.State
_REACHED_FROM: dict[str, set[str]] = {
    _State.OPEN: {_State.DRAFT, _State.PAUSED},
    _State.PAUSED: {_State.OPEN},
    _State.CLOSED: {_State.DRAFT, _State.OPEN, _State.PAUSED},
}


def create_batch(
    project: Project,
    actor: User,
    selection: Selection,
    *,
    verify: Verifying | None = None,
    **settings: Any,
) -> Batch:
    """Create a draft batch. `settings` are fields of `Batch`."""
    if verify:
        settings = {**Verify.turned_off, **settings, "task": "verify"}
    batch = Batch(project=project, **settings)
    batch.full_clean()
    asked = None
    if verify:  # slow, so it is done before the transaction; machines' answers freeze their texts
        asked = what_to_verify(project, selection, verify)
        selection = replace(selection, sample_size=None)
    with transaction.atomic():
        _pin_guideline(batch, actor)
        ids = [pk for pk in select_listings(project, selection) if asked is None or pk in asked]
        if not ids:
            raise Refusal(
                "No listing fits this choice. Import listings, widen the search, or include "
                "those that are in other batches."
            )
        batch.save()
        columns = ["listing_id", "clusters", "settled"] if asked else ["listing_id"]
        rows = ((pk, *asked[pk]) for pk in ids) if asked else zip(ids)
        common = BatchListing(batch=batch, wanted=batch.answers_wanted)
        insert_rows(common, columns, rows, plain=True)
        audit.record(project, actor, "batch created", batch=batch.pk, listings=len(ids))
    return batch


@transaction.atomic
def move_batch(batch: Batch, actor: User | None, state: str, *, seen: str | None = None) -> Batch:
    """Open, pause or close a batch. Closing is final. Annotators can finish the HITs they hold."""
    batch = locked(batch)
    if batch.state == state:
        return batch
    if batch.state not in _REACHED_FROM.get(state, ()):
        raise Refusal(f"This batch is {batch.state}; it cannot become {state}.")
    if state == _State.OPEN:  # stopping is safe under any rules
        batch.require_seen("the batch", seen)
    if state == _State.OPEN and batch.reward and not batch.published_at:
        raise Refusal("This batch pays a reward. Confirm its cost and publish it.")
    is_launch = (batch.state, state) == (_State.DRAFT, _State.OPEN)
    if is_launch and (problem := opening_problem(batch)):
        raise Refusal(problem)
    batch.state, batch.pause_reason = state, ""
    batch.redone_accepted = redone_answers(batch)
    batch.save(update_fields=["state", "pause_reason", "redone_accepted"])
    audit.record(batch.project, actor, f"batch {state}", batch=batch.pk)
    return batch


def opening_problem(draft: Batch) -> str:
    """Why the draft's listings cannot be shown to annotators yet, if so."""
    return contacts_problem(draft) or pre_annotation_problem(draft)


def changeable_fields(batch: Batch) -> set[str]:
    if batch.state in (_State.CLOSED, _State.IMPORTED):
        return set()
    return {*CHANGEABLE, *(CHANGEABLE_IN_A_DRAFT if batch.state == _State.DRAFT else ())}


@transaction.atomic
def update_batch(batch: Batch, actor: User, *, seen: str | None = None, **changes: Any) -> Batch:
    """Change a draft, or the rules of a batch under way. A new minimum judges everyone again."""
    list(batch.standings.select_for_update(no_key=True))  # before the batch, as a submit does
    batch = locked(batch)
    if not changeable_fields(batch):
        raise Refusal(f"This batch is {batch.state}, so it has no rules to change.")
    batch.require_seen("the batch", seen, changes)
    changes = {field: value for field, value in changes.items() if getattr(batch, field) != value}
    if fixed := changes.keys() - changeable_fields(batch):
        raise Refusal(f"{min(fixed)} is fixed once a batch has been opened.")
    for field, value in changes.items():
        setattr(batch, field, value)
    batch.full_clean()
    if "guideline" in changes:
        _pin_guideline(batch, actor)
    batch.save()
    if "answers_wanted" in changes:
        batch.entries.update(wanted=batch.answers_wanted)
    if "min_accuracy" in changes:
        batch.standings.update(due=True)
    if changes:
        shown = {field: str(value) for field, value in changes.items()}
        audit.record(batch.project, actor, "batch changed", batch=batch.pk, **shown)
    return batch


@transaction.atomic
def delete_draft(batch: Batch, actor: User, *, seen: str | None = None) -> None:
    batch = locked(batch)
    batch.require_seen("the batch", seen)
    if batch.state != _State.DRAFT:
        raise Refusal("Only a draft can be deleted. Close this batch instead.")
    audit.record(batch.project, actor, "draft deleted", name=batch.name)
    batch.delete()


def _pin_guideline(batch: Batch, actor: User) -> None:
    batch.guideline = batch.guideline or version_for_batch(batch.project, actor)
    batch.labels, batch.label_map = batch.guideline.labels, label_map_for(batch.guideline)
    if not batch.labels:
        raise Refusal("The project has no labels yet. Add one first.")
