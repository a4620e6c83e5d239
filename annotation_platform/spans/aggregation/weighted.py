"""Weighted: a majority in which better annotators count for more."""

from annotation_platform.spans.aggregation.method import Evidence, Method
from annotation_platform.spans.aggregation.vote import Vote
from annotation_platform.spans.annotators.quality import Comparison
from annotation_platform.spans.dataset import Prediction


def _predict(evidence: Evidence) -> list[Prediction]:
    weights = Comparison(evidence.answers).vote_weights(evidence.gold_scores)
    votes = (Vote(answers, weights) for answers in evidence.answers.values())
    return [vote.prediction(vote.by_character(more_than=0.5)) for vote in votes]


WEIGHTED = Method(
    name="weighted",
    summary="A majority in which annotators count by their gold accuracy and their agreement "
    "with the others.",
    predict=_predict,
    weighs_grades=True,
)
