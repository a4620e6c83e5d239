"""Union: a character that anyone marked takes the label most often given to it."""

from annotation_platform.spans.aggregation.method import Evidence, Method
from annotation_platform.spans.aggregation.vote import Vote
from annotation_platform.spans.dataset import Prediction


def _predict(evidence: Evidence) -> list[Prediction]:
    votes = map(Vote, evidence.answers.values())
    return [vote.prediction(vote.by_character(more_than=0.0)) for vote in votes]


UNION = Method(
    name="union",
    summary="Keeps each character that anyone marked. Misses least, and keeps every mistake.",
    predict=_predict,
)
