"""Whether a batch takes an annotator's answers. Losing trust never costs them their pay."""

from dataclasses import dataclass

from django.db import transaction

from annotation_platform.crowd import slots
from annotation_platform.crowd.grading import scores_by_annotator
from annotation_platform.crowd.models import Annotator, Answer, Batch, Standing
from annotation_platform.crowd.redone import pause_if_too_much_is_redone
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.locks import locked
from annotation_platform.projects.models import Project, User
from annotation_platform.spans.trust import Accuracy, accuracy_of, is_clearly_below, suggest_minimum


def standing_in(batch: Batch, annotator: Annotator) -> Standing:
    """Up to date. Gold from every batch of the project counts, since none is asked twice."""
    standing, _ = batch.standings.get_or_create(annotator=annotator, defaults={"due": True})
    return _judge(standing) if standing.due else standing


def judge_due_standings(annotator: Annotator | None = None) -> None:
    due = Standing.objects.filter(due=True)
    for standing in due.filter(annotator=annotator) if annotator else due:
        _judge(standing)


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
    return _settle(standing, _passes(standing) if trusted is None else trusted, actor)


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
def _judge(standing: Standing) -> Standing:
    locked(Annotator(pk=standing.annotator_id))
    rows = Standing.objects.select_related("batch")
    standing = rows.select_for_update(no_key=True, of=["self"]).get(pk=standing.pk)
    # What a closed batch gave may be published: only a person changes it.
    is_final = standing.decided_by_id or standing.batch.state == Batch.State.CLOSED
    return _settle(standing, standing.trusted if is_final else _passes(standing), None)


def _passes(standing: Standing) -> bool:
    answers = Answer.objects.filter(annotator_id=standing.annotator_id)
    scores = scores_by_annotator(answers).get(standing.annotator_id, [])
    return not is_clearly_below(scores, standing.batch.min_accuracy)


def _settle(standing: Standing, trusted: bool, actor: User | None) -> Standing:
    changed = standing.trusted != trusted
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
