"""Weighted: a majority in which better annotators count for more."""

from annotation_platform.spans.aggregation.method import Evidence, Method
from annotation_platform.spans.aggregation.vote import Vote
from annotation_platform.spans.annotators.quality import Comparison, vote_shares
from annotation_platform.spans.dataset import Prediction


def _predict(evidence: Evidence) -> list[Prediction]:
    weights = Comparison(evidence.answers, evidence.shared_votes).vote_weights(evidence.gold_scores)
    found = []
    for answers in evidence.answers.values():
        shares = vote_shares(answers, evidence.shared_votes)
        vote = Vote(answers, {name: share * weights[name] for name, share in shares.items()})
        found.append(vote.prediction(vote.by_character(more_than=0.5)))
    return found


WEIGHTED = Method(
    name="weighted",
    summary="A majority in which annotators count by their gold accuracy and their agreement "
    "with the others.",
    predict=_predict,
    weighs_grades=True,
    shares_votes=True,
)
