"""Grading answers to gold questions."""

from collections import defaultdict
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from annotation_platform.crowd import slots
from annotation_platform.crowd.models import Answer, Standing
from annotation_platform.guidelines.models import GoldQuestion
from annotation_platform.spans.gold import Grade, grade


def grade_answer(answer: Answer, question: GoldQuestion) -> Grade:
    """Nobody is marked down for a label that their batch did not offer."""
    batch = answer.batch
    offered = {batch.label_map.get(label["name"], label["name"]) for label in batch.labels}
    gold = [item for item in question.gold if item.span.label in offered]
    return grade(batch.read_spans(answer.spans), gold)


@transaction.atomic
def regrade(question: GoldQuestion) -> None:
    """Call it after any change to a question. The sweep then judges its annotators anew."""
    answers = list(question.answers.exclude(score=None).select_related("batch"))
    for answer in answers:
        answer.score = grade_answer(answer, question).score
    Answer.objects.bulk_update(answers, ["score"], batch_size=500)
    standings = Standing.objects.filter(annotator__in=question.answers.values("annotator"))
    in_order = standings.select_for_update(no_key=True).values_list("pk", flat=True)
    Standing.objects.filter(pk__in=list(in_order)).update(due=True)
    # Their votes weigh differently now.
    for batch_id in sorted(set(standings.values_list("batch_id", flat=True))):
        transaction.on_commit(partial(slots.note_changed_answers, batch_id))


def scores_by_annotator(answers: QuerySet[Answer]) -> dict[int, list[float]]:
    """The grades among these answers, oldest first."""
    scores = defaultdict(list)
    graded = Answer.objects.graded() & answers
    for annotator_id, score in graded.values_list("annotator_id", "score"):
        scores[annotator_id].append(score or 0.0)
    return dict(scores)
