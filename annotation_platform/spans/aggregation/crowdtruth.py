"""CrowdTruth: each cluster of overlapping spans is a question, scored without the spammers.

From Inel and Aroyo (2017), "Harnessing diversity in crowds and machines for better NER
performance".
"""

from itertools import chain

from annotation_platform.spans.aggregation.method import Evidence, Method
from annotation_platform.spans.aggregation.vote import Vote
from annotation_platform.spans.dataset import Prediction
from annotation_platform.spans.verifying.judgments import implied_judgments


def _predict(evidence: Evidence) -> list[Prediction]:
    # Imported here so that the other methods start without SciPy.
    from annotation_platform.spans.verifying.crowdtruth import score_judgments

    truth = score_judgments(chain.from_iterable(map(implied_judgments, evidence.answers.values())))
    valid = truth.valid_spans(evidence.threshold)
    spammers = {name for name, score in truth.annotators.items() if score.spam}
    predictions = []
    for key, answers in evidence.answers.items():
        spans = valid.get(key, {})
        vote = Vote([each for each in answers if each.annotator not in spammers] or answers)
        predictions.append(Prediction(key, spans, vote.prediction(spans).confidence))
    return predictions


CROWDTRUTH = Method(
    name="crowdtruth",
    summary="Leaves out spammers, and keeps each exact span whose sentence-entity score reaches "
    "the threshold. Spans may overlap.",
    predict=_predict,
    default_threshold=0.6,
)
