"""How many of an annotator's marks are strays, judged by counting alone.

The fit could talk itself into a noisy crowd: if it believes lone marks, everyone else seems to
miss much, and so lone marks seem believable. These counts do not depend on its beliefs.
"""

import numpy as np

from annotation_platform.spans.aggregation.sequence.estimates import (
    Floats,
    Numbers,
    sums,
)
from annotation_platform.spans.aggregation.sequence.problem import Problem

_PRIOR = 5
_RECALL_AT_FIRST = 0.6


def validity(problem: Problem, share: Floats) -> Floats:
    """By annotator: their marks that another touched, as a share of as many true spans."""
    answers, readings, marks = problem.answers, problem.readings, problem.answers.marks
    people, candidates = len(answers.names), len(problem.candidates)

    def shrunk(annotator: Numbers, hits: Numbers, chances: Numbers, at_first: float) -> Floats:
        crowd = (hits.sum() + _PRIOR * at_first) / (chances.sum() + _PRIOR)
        return np.asarray(
            (sums(annotator, hits, people) + _PRIOR * crowd)
            / (sums(annotator, chances, people) + _PRIOR)
        )

    # What two others marked exactly is taken for a span, which measures recall.
    exact = readings.is_exact * share[readings.answer]
    agreed = sums(readings.candidate, exact, candidates)[readings.candidate] - exact > 1.5
    touched = readings.pieces > 0
    recall = shrunk(readings.annotator, agreed & touched, agreed, _RECALL_AT_FIRST)
    unseen = np.log1p(-np.minimum(recall, 0.99))[answers.annotator] * share
    by_others = -np.expm1(sums(answers.document, unseen)[answers.document] - unseen)
    voices = sums(readings.candidate, touched * share[readings.answer], candidates)
    confirmed = voices[problem.candidates.of_mark] - share[marks.owner] > 0.75
    return shrunk(answers.annotator[marks.owner], confirmed, by_others[marks.owner], 1)
