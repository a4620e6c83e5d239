"""What the model holds true of each annotator, whatever the document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotation_platform.spans.aggregation.sequence.estimates import (
    Floats,
    Numbers,
    logistic,
    logit,
    overall_rate,
    sums,
)
from annotation_platform.spans.aggregation.sequence.problem import Problem

PRIOR_MARKS = 10  # everyone starts with this many marks at the crowd's rates
AT_FIRST = (0.8, 0.6, 0.8)  # precision, recall and exactness, before anything is learned
_SAY_OF_THE_PRECISE = 3  # an exponent
_PRIOR_GRADES = 5
_PRIOR_SPANS = 5  # for an F1


@dataclass(frozen=True)
class Rates:
    """A rate for each annotator, and the crowd's."""

    own: Floats
    crowd: float

    @property
    def lead(self) -> Floats:
        """How far each is ahead of the crowd, in log odds."""
        return logit(self.own) - logit(self.crowd)


class Traits(NamedTuple):
    precision: Rates  # how much of what they mark is a span
    recall: Rates  # how much of the spans they mark
    exactness: Rates  # how often they hit both ends of a span that they saw

    @classmethod
    def learn(cls, problem: Problem, chance: Floats, gold_lead: Floats) -> "Traits":
        """From each candidate's chance of being a span."""
        answers, readings = problem.answers, problem.readings
        right, weight = worth_of_marks(problem, chance), chance[readings.candidate]
        marker = answers.annotator[answers.marks.owner]
        precision = _rates(marker, right, np.ones(len(right)), gold_lead).own
        # A flood of random marks must not make the mediocre look precise beside the crowd.
        say = precision[marker] ** _SAY_OF_THE_PRECISE
        return cls(
            Rates(precision, overall_rate(say * precision[marker], say)),
            _rates(readings.annotator, weight * readings.cover, weight, gold_lead),
            _rates(
                readings.annotator,
                weight * readings.is_exact,
                weight * (readings.pieces > 0),
                gold_lead,
            ),
        )

    @classmethod
    def at_first(cls, gold_lead: Floats) -> "Traits":
        return cls(*(Rates(logistic(logit(rate) + gold_lead), rate) for rate in AT_FIRST))


def worth_of_marks(problem: Problem, chance: Floats) -> Floats:
    """For each mark, how like a true span it is expected to be."""
    touches = problem.readings.touches
    expected = chance[touches.candidate] * touches.likeness
    return np.minimum(sums(touches.mark, expected, len(problem.answers.marks.owner)), 1)


def expected_f1(problem: Problem, chance: Floats, labels: Floats) -> Floats:
    """For each annotator, the mean of their expected F1 by span and by overlap."""
    answers, marks, touches = problem.answers, problem.answers.marks, problem.readings.touches
    of_mark, count = problem.candidates.of_mark, len(answers.names)
    marker = answers.annotator[marks.owner]
    exact = chance[of_mark] * labels[of_mark, marks.label]
    near = chance[touches.candidate] * labels[touches.candidate, marks.label[touches.mark]]
    length = problem.candidates.length

    def f1(right: Floats, marked: Numbers, true: Floats) -> Floats:
        expected = sums(problem.candidates.document, true, len(answers.count))[answers.document]
        both = sums(marker, marked, count) + sums(answers.annotator, expected, count)
        imagined = _PRIOR_SPANS * (marked.sum() + 1) / (len(marker) + 1)
        crowd = 2 * right.sum() / (both.sum() + 1e-9)
        return np.asarray((2 * right + imagined * crowd) / (both + imagined))

    by_span = f1(sums(marker, exact, count), np.ones(len(marker)), chance)
    shared = sums(marker[touches.mark], near * touches.shared, count)
    return (by_span + f1(shared, marks.end - marks.start, chance * length)) / 2


def usual_grade(grades: Mapping[str, Sequence[float]]) -> float | None:
    given = np.array([grade for own in grades.values() for grade in own], np.float64)
    return overall_rate(given, np.ones(len(given))) if len(given) else None


def lead_on_gold(
    names: Sequence[str], grades: Mapping[str, Sequence[float]], usual: float | None = None
) -> Floats:
    """How far each annotator's grades are ahead of the `usual`, in log odds. 0 without grades.

    Where that is not known, these annotators are measured against each other.
    """
    points = np.array([sum(grades.get(name, ())) for name in names], np.float64)
    counts = np.array([len(grades.get(name, ())) for name in names], np.float64)
    crowd = overall_rate(points, counts) if usual is None else usual
    return Rates((points + _PRIOR_GRADES * crowd) / (counts + _PRIOR_GRADES), crowd).lead


def _rates(annotator: Numbers, hits: Numbers, chances: Numbers, gold_lead: Floats) -> Rates:
    crowd, count = overall_rate(hits, chances), len(gold_lead)
    imagined = PRIOR_MARKS * logistic(logit(crowd) + gold_lead)
    own = (sums(annotator, hits, count) + imagined) / (
        sums(annotator, chances, count) + PRIOR_MARKS
    )
    return Rates(own, crowd)
