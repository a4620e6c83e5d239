"""Steadying a span's confidence by a plain count of its votes.

In a pilot, the model has too few marks to learn from, and its chances swing far in both
directions. A count knows less, but needs no data beyond the span's own listing.
"""

import numpy as np

from annotation_platform.spans.aggregation.sequence.estimates import Floats, Integers, sums
from annotation_platform.spans.aggregation.sequence.problem import Problem

_SAY_OF_THE_COUNT = 0.5  # while nothing is learned
_HALVED_AT = 100  # marks on listings with several answers


def counted_chance(votes: Floats | int, answers: Floats | int) -> Floats:
    """Laplace's rule of succession."""
    return np.asarray((votes + 1) / (answers + 2))


def steadied(problem: Problem, sure: Floats, label: Integers, share: Floats) -> Floats:
    """`sure` is each candidate's chance with this `label`; `share` is each answer's vote."""
    answers, marks, candidates = problem.answers, problem.answers.marks, problem.candidates
    agrees = marks.label == label[candidates.of_mark]
    voters = sums(answers.document, share, len(answers.count))[candidates.document]
    votes = sums(candidates.of_mark, agrees * share[marks.owner], len(candidates))
    counted = counted_chance(votes, voters)
    checked_marks = np.count_nonzero(answers.count[answers.document[marks.owner]] > 1)
    say = _SAY_OF_THE_COUNT * _HALVED_AT / (_HALVED_AT + checked_marks)
    mixed = (1 - say) * sure + say * counted
    # Where the model doubts what several answers all marked, the count is nearer the truth.
    count = answers.count[candidates.document]
    is_unanimous = (sums(candidates.of_mark, agrees, len(candidates)) == count) & (count > 1)
    return np.where(is_unanimous, np.maximum(mixed, counted), mixed)
