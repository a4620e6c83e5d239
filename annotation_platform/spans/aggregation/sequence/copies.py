"""Annotators who all but repeat each other, as related machines do, share one vote."""

import numpy as np
from scipy.sparse import csr_array

from annotation_platform.spans.aggregation.sequence.estimates import Floats, Numbers, numbered
from annotation_platform.spans.aggregation.sequence.problem import Problem

# Span F1 between two annotators. Below this, or the crowd's median, it is no sign of copying.
_ORDINARY_AGREEMENT = 0.8
_PRIOR_MARKS = 10  # imagined disagreements, so that a few equal marks prove nothing


def share_of_a_vote(problem: Problem) -> Floats:
    """For each answer: 1, or less where others on its document say the same as a rule."""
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
