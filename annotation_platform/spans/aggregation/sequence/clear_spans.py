"""What a silence is worth, checked on the spans that all the other answers marked.

The fit could talk itself into either extreme. If it doubts lone marks, nobody seems to miss
anything, and so lone marks seem false. If it believes shared mistakes, careful people seem to miss
much, and so their silence seems to say nothing.
"""

import numpy as np

from annotation_platform.spans.aggregation.sequence.estimates import (
    Floats,
    Numbers,
    logistic,
    logit,
    sums,
)
from annotation_platform.spans.aggregation.sequence.problem import Problem
from annotation_platform.spans.aggregation.sequence.traits import AT_FIRST, PRIOR_MARKS, Traits

_UNANIMITY = 4  # a span that half of the others marked counts a sixteenth
# A crowd that sees more of the clear spans than this has declined the rest, not overlooked them.
_ATTENTIVE = 0.8
_BY_ATTENTION = 1.5


def checked_sight(problem: Problem, traits: Traits, share: Floats, sight: Floats) -> Floats:
    """No higher than clear spans bear out, and raised where hardly anyone misses those."""
    weight = _clearness(problem, traits, share)
    seen, count = weight @ problem.readings.cover, weight.sum()
    if not count:
        return sight
    believed = weight @ sight / count

    def counted(prior: float) -> Floats:
        return logit((seen + PRIOR_MARKS * prior) / (count + PRIOR_MARKS))

    overrated = np.maximum(logit(believed) - counted(believed), 0)
    attentive = np.maximum(counted(AT_FIRST[1]) - logit(_ATTENTIVE), 0)
    return logistic(logit(sight) - overrated + _BY_ATTENTION * attentive)


def _clearness(problem: Problem, traits: Traits, share: Floats) -> Floats:
    """For each reading, how nearly the other answers agree on it. Poor annotators have less say."""
    readings = problem.readings
    own_share = share[readings.answer]
    say = own_share * (traits.precision.own * traits.recall.own)[readings.annotator]

    def of_others(values: Numbers | float) -> Floats:
        return np.asarray(sums(readings.candidate, values * say)[readings.candidate] - values * say)

    everyone = of_others(1) + 1e-9
    exactly, covered = of_others(readings.is_exact) / everyone, of_others(readings.cover) / everyone
    return np.asarray(own_share * exactly * covered**_UNANIMITY)
