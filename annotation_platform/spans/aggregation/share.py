"""Share: an exact span scores the share of annotators who gave it.

This is Multi-NER from Inel and Aroyo (2017), "Harnessing diversity in crowds and machines for
better NER performance".
"""

from annotation_platform.spans.aggregation.method import Evidence, Method
from annotation_platform.spans.aggregation.vote import TOLERANCE, Vote
from annotation_platform.spans.dataset import Prediction


def _predict(evidence: Evidence) -> list[Prediction]:
    least = evidence.threshold - TOLERANCE
    return [
        vote.prediction(span for span, share in vote.shares().items() if share >= least)
        for vote in map(Vote, evidence.answers.values())
    ]


SHARE = Method(
    name="share",
    summary="Keeps each exact span whose share of the answers reaches the threshold. "
    "Spans may overlap.",
    predict=_predict,
    default_threshold=0.5,
)
