"""Majority: a character takes the label that more than half of the answers gave it."""

from annotation_platform.spans.aggregation.method import Evidence, Method
from annotation_platform.spans.aggregation.vote import Vote
from annotation_platform.spans.dataset import Prediction


def _predict(evidence: Evidence) -> list[Prediction]:
    votes = map(Vote, evidence.answers.values())
    return [vote.prediction(vote.by_character(more_than=0.5)) for vote in votes]


MAJORITY = Method(
    name="majority",
    summary="Keeps each character that more than half of the answers gave the same label.",
    predict=_predict,
)
