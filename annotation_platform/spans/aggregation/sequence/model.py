"""The consensus of a whole data set."""

from annotation_platform.spans.aggregation.method import Evidence
from annotation_platform.spans.aggregation.sequence.blocks import blocks, problem_of
from annotation_platform.spans.aggregation.sequence.decoding import decode
from annotation_platform.spans.aggregation.sequence.fit import fit
from annotation_platform.spans.dataset import Prediction


def predict(evidence: Evidence) -> list[Prediction]:
    found = {key: Prediction(key, {}, None) for key in evidence.answers}
    for keys in blocks(evidence):
        problem = problem_of(evidence, keys)
        if len(problem.candidates):
            beliefs = fit(problem, evidence.gold_scores)
            found |= {each.document: each for each in decode(problem, beliefs, keys)}
    return [found[key] for key in evidence.answers]
