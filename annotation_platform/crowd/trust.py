"""Whether a batch takes an annotator's answers. Losing trust never costs them their pay."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from annotation_platform.crowd import slots
from annotation_platform.crowd.grading import scores_by_annotator, scores_of
from annotation_platform.crowd.models import Annotator, Answer, Batch, Standing
from annotation_platform.crowd.redone import pause_if_too_much_is_redone
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.locks import locked
from annotation_platform.projects.models import Project, User
from annotation_platform.projects.prepared import Update, prepared, prepared_update
from annotation_platform.spans.trust import Accuracy, accuracy_of, is_clearly_below, suggest_minimum


def standing_in(batch: Batch, annotator: Annotator) -> Standing:
    """Up to date. Gold from every batch of the project counts, since none is asked twice."""
    standing = last_standing(batch, annotator)
    return standing if standing and not standing.due else _judge(batch.pk, annotator.pk)


def last_standing(batch: Batch, annotator: Annotator) -> Standing | None:
    """The last verdict, if there is one. Nothing is judged or written."""
    return next((row for row in _standings(annotator.pk) if row.batch_id == batch.pk), None)


def judge_due_standings(annotator: Annotator | None = None) -> None:
    standings = _standings(annotator.pk) if annotator else Standing.objects.filter(due=True)
    for standing in standings:
        if standing.due:
            _judge(standing.batch_id, standing.annotator_id)


def is_trusted(batch: Batch, annotator: Annotator) -> bool:
    """By the last verdict, if there is one."""
    return all(row.trusted for row in _standings(annotator.pk) if row.batch_id == batch.pk)


def note_grades(batch: Batch, annotator: Annotator, new: Sequence[float]) -> None:
    """Mark the verdicts that these grades, about to be stored, would change.

    The caller has locked the annotator.
    """
    standings = _lock_standings(annotator.pk)
    if all(row.batch_id != batch.pk for row in standings):
        batch.standings.create(annotator=annotator, due=True)
    scores = [*scores_of(annotator.pk), *new]
    _mark_due([row.pk for row in standings if row.trusted != _passes(row, scores)])


@transaction.atomic
def overrule_standing(
    batch: Batch, annotator: Annotator, actor: User, *, trusted: bool | None
) -> Standing:
    """A lead's verdict stands whatever the gold says. None hands it back to the gold."""
    if annotator.project_id != batch.project_id:
        raise Refusal("This annotator belongs to another project.")
    locked(annotator)
    standing = locked(batch.standings.get_or_create(annotator=annotator)[0])
    standing.decided_by = None if trusted is None else actor
    if trusted is None:
        trusted = _passes(standing, scores_of(annotator.pk))
    return _settle(standing, trusted, actor)


@dataclass(frozen=True)
class Verdict:
    annotator: Annotator
    accuracy: Accuracy
    excluded: bool


@dataclass(frozen=True)
class MinimumTrial:
    suggested: float | None
    minimum: float
    verdicts: list[Verdict]


def try_minimum(project: Project, minimum: float) -> MinimumTrial:
    """Whom this minimum would exclude on the gold answered so far. Nothing changes."""
    scores = scores_by_annotator(Answer.objects.real().human().filter(batch__project=project))
    annotators = project.annotators.select_related("identity").in_bulk(scores)
    verdicts = [
        Verdict(annotators[pk], accuracy_of(own), is_clearly_below(own, minimum))
        for pk, own in scores.items()
    ]
    verdicts.sort(key=lambda verdict: (not verdict.excluded, verdict.accuracy.high))
    return MinimumTrial(suggest_minimum(scores), minimum, verdicts)


@transaction.atomic
def _judge(batch_id: int, annotator_id: int) -> Standing:
    locked(Annotator(pk=annotator_id))
    if not (rows := _lock_standing(batch_id, annotator_id)):
        Standing.objects.create(batch_id=batch_id, annotator_id=annotator_id)
        rows = _lock_standing(batch_id, annotator_id)
    standing = rows[0]
    # What a closed batch gave may be published: only a person changes it.
    is_final = standing.decided_by_id or standing.batch.state == Batch.State.CLOSED
    trusted = standing.trusted if is_final else _passes(standing, scores_of(annotator_id))
    return _settle(standing, trusted, None)


def _passes(standing: Standing, scores: Sequence[float]) -> bool:
    return not is_clearly_below(scores, standing.batch.min_accuracy)


def _settle(standing: Standing, trusted: bool, actor: User | None) -> Standing:
    changed = standing.trusted != trusted
    if changed or actor or standing.due:
        standing.trusted, standing.due = trusted, False
        standing.save()
    batch = standing.batch
    if changed or actor:
        action = f"annotator {standing}"
        audit.record(batch.project, actor, action, annotator=standing.annotator_id, batch=batch.pk)
    if not changed:
        return standing
    answers = batch.answers.filter(annotator_id=standing.annotator_id, gold=None)
    if listing_ids := list(answers.values_list("listing_id", flat=True)):
        move = slots.restore if trusted else slots.withdraw
        move(batch, slots.lock_listings(batch.pk, listing_ids), answers, "untrusted")
        pause_if_too_much_is_redone(batch)
    return standing


@prepared
def _standings(annotator_id: int) -> QuerySet[Standing]:
    return Standing.objects.filter(annotator=annotator_id)


@prepared
def _lock_standings(annotator_id: int) -> QuerySet[Standing]:
    return _locking(annotator_id).only("trusted", "batch__min_accuracy")


@prepared
def _lock_standing(batch_id: int, annotator_id: int) -> QuerySet[Standing]:
    return _locking(annotator_id).filter(batch=batch_id)


def _locking(annotator_id: int) -> QuerySet[Standing]:
    standings = Standing.objects.filter(annotator=annotator_id).select_related("batch")
    return standings.select_for_update(no_key=True, of=["self"])


@prepared_update
def _mark_due(ids: Collection[int]) -> Update:
    return Update(Standing.objects.filter(pk__in=ids), {"due": True})
