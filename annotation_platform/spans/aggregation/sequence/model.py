"""The consensus of a whole data set."""

from annotation_platform.spans.aggregation.method import Evidence
from annotation_platform.spans.aggregation.sequence.blocks import blocks, problem_of
from annotation_platform.spans.aggregation.sequence.crowded import joined, spread_out
from annotation_platform.spans.aggregation.sequence.decoding import decode
from annotation_platform.spans.aggregation.sequence.fit import fit
from annotation_platform.spans.aggregation.sequence.nesting import with_nested_spans
from annotation_platform.spans.dataset import Prediction


def predict(evidence: Evidence) -> list[Prediction]:
    spread, copies = spread_out(evidence)
    found = _without_overlaps(spread)
    found |= {key: joined([found[copy] for copy in own]) for key, own in copies.items()}
    return [
        found[key]
        if key in evidence.verified
        else with_nested_spans(found[key], answers, evidence.documents[key].text)
        for key, answers in evidence.answers.items()
    ]


def _without_overlaps(evidence: Evidence) -> dict[str, Prediction]:
    found = {key: Prediction(key, {}, None) for key in evidence.answers}
    for keys in blocks(evidence):
        problem = problem_of(evidence, keys)
        if len(problem.candidates):
            beliefs = fit(problem, evidence.gold_scores, evidence.shared_votes)
            found |= {each.document: each for each in decode(problem, beliefs, keys)}
    return found
