"""Annotators who all but repeat each other, as related machines do, share one vote."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.sparse import csr_array

from annotation_platform.spans.aggregation.sequence.estimates import Floats, Numbers, numbered, sums
from annotation_platform.spans.aggregation.sequence.problem import Problem

# Span F1 between two annotators. Below this, or the crowd's median, it is no sign of copying.
_ORDINARY_AGREEMENT = 0.8
_PRIOR_MARKS = 10  # imagined disagreements, so that a few equal marks prove nothing


def share_of_a_vote(problem: Problem, groups: Sequence[Collection[str]]) -> Floats:
    """For each answer: 1, or less where others on its document say the same as a rule.

    The members of each of the `groups` are known to do so.
    """
    answers, shares = problem.answers, _by_likeness(problem)
    for group in groups:
        is_member = np.isin(answers.names, list(group))[answers.annotator]
        members = sums(answers.document, is_member)[answers.document]
        shares[is_member] = np.minimum(shares[is_member], 1 / members[is_member])
    return shares


def _by_likeness(problem: Problem) -> Floats:
    answers, marks = problem.answers, problem.answers.marks
    marker, people = answers.annotator[marks.owner], len(answers.names)

    def table(rows: Numbers, columns: Numbers, width: int) -> csr_array:
        return csr_array((np.ones(len(rows)), (rows, columns)), shape=(people, width))

    span = numbered(problem.candidates.of_mark, marks.label)
    gave = table(marker, span, len(span))
    same = (gave @ gave.T).tocoo()
    one, other = (side[same.row != same.col] for side in (same.row, same.col))
    if not len(one):
        return np.ones(len(answers))
    read = table(answers.annotator, answers.document, len(answers.count))
    marked = table(marker, answers.document[marks.owner], len(answers.count)) @ read.T
    marked.sort_indices()
    together = marked[one, other] + marked[other, one]
    agreement = 2 * same.data[same.row != same.col] / (together + _PRIOR_MARKS)
    ordinary = max(_ORDINARY_AGREEMENT, float(np.median(agreement)))
    likeness = (agreement - ordinary) / (1 - ordinary)
    alike = likeness > 0
    twins = csr_array((likeness[alike], (one[alike], other[alike])), shape=(people, people)) @ read
    return np.asarray(1 / (1 + twins[answers.annotator, answers.document]))
