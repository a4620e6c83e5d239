"""Fitting the model to any number of documents."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from annotation_platform.spans.aggregation.method import Evidence
from annotation_platform.spans.aggregation.sequence.decoding import decode
from annotation_platform.spans.aggregation.sequence.fit import fit
from annotation_platform.spans.aggregation.sequence.problem import Problem
from annotation_platform.spans.aggregation.sequence.traits import lead_on_gold
from annotation_platform.spans.dataset import Prediction

# More than this is fitted in blocks of equal size, which bounds memory and keeps time linear.
# A character counts 1, and a span counts `_SPAN_SIZE` for each answer and each label.
BLOCK_SIZE = 6_000_000
_SPAN_SIZE = 2


def predict(evidence: Evidence) -> list[Prediction]:
    predictions = {}
    for keys in _blocks(evidence):
        predictions |= {each.document: each for each in _predict_block(evidence, keys)}
    return [predictions[key] for key in evidence.answers]


def _predict_block(evidence: Evidence, keys: Sequence[str]) -> list[Prediction]:
    problem = Problem(
        [evidence.documents[key].text for key in keys],
        [evidence.answers.get(key, ()) for key in keys],
        {at: evidence.known[key] for at, key in enumerate(keys) if key in evidence.known},
    )
    if not len(problem.candidates):
        return [Prediction(key, {}, 1.0) for key in keys]
    beliefs = fit(problem, lead_on_gold(problem.answers.names, evidence.gold_scores))
    return decode(problem, beliefs, keys)


def _blocks(evidence: Evidence) -> Iterator[list[str]]:
    keys = [key for key in evidence.documents if key in evidence.answers or key in evidence.known]
    if not keys:
        return
    labels = {s.label for own in evidence.answers.values() for each in own for s in each.spans}

    def size(key: str) -> int:
        answers = evidence.answers.get(key, ())
        spans = len({span for answer in answers for span in answer.spans})
        return len(evidence.documents[key].text) + _SPAN_SIZE * spans * (len(answers) + len(labels))

    ends = np.cumsum([size(key) + 1 for key in keys])
    count = -(-ends[-1] // BLOCK_SIZE)
    block_of = dict(zip(keys, ((ends - 1) * count // ends[-1]).tolist(), strict=True))
    for _, block in groupby(keys, block_of.__getitem__):
        yield list(block)
