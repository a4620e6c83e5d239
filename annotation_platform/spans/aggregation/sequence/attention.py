"""How likely each answer was to see a span at each place. Attention fades, and comes in bursts."""

import numpy as np

from annotation_platform.spans.aggregation.sequence.estimates import (
    Floats,
    Integers,
    Numbers,
    logistic,
    logit,
    numbered,
    rate_of_others,
    ridge_logistic,
    sums,
)
from annotation_platform.spans.aggregation.sequence.problem import Problem
from annotation_platform.spans.aggregation.sequence.traits import PRIOR_MARKS, Traits

_PRIOR_IN_AN_ANSWER = 5
_PENALTY = 10
_WORTH_FITTING = 0.05  # candidates less likely than this would barely move the fit


def sight(problem: Problem, traits: Traits, chance: Floats, label: Integers) -> Floats:
    """For each reading. No feature looks at whether that answer marked that candidate."""
    readings, candidates = problem.readings, problem.candidates
    weight = chance[readings.candidate]
    usual = traits.recall.own[readings.annotator]

    def rate(keys: Numbers, prior: Numbers | float, strength: float = PRIOR_MARKS) -> Floats:
        return rate_of_others(keys, weight * readings.cover, weight, prior, strength)

    base = logit(usual)
    is_word = candidates.first == candidates.last
    kind = (label * 2 + is_word)[readings.candidate] * 2 + readings.is_repeat
    by_kind = logit(rate(kind, traits.recall.crowd)) - logit(traits.recall.crowd)
    own_by_kind = rate(numbered(readings.annotator, kind), logistic(base + by_kind))
    passed_over, is_tail = _unmarked_stretch(problem, chance)
    features = np.stack(
        [
            np.ones(len(readings)),
            logit(rate(readings.answer, usual, _PRIOR_IN_AN_ANSWER)) - base,
            by_kind,
            logit(own_by_kind) - base - by_kind,
            passed_over,
            passed_over * is_tail,
            is_tail,
            readings.is_repeat,
        ]
    )
    some = weight > _WORTH_FITTING
    fitted = ridge_logistic(
        features[:, some], readings.cover[some], weight[some], base[some], _PENALTY
    )
    return logistic(base + fitted @ features)


def _unmarked_stretch(problem: Problem, chance: Floats) -> tuple[Floats, Numbers]:
    """The spans that the answer passed over on either side, and whether it marked nothing later."""
    readings, candidates, marks = problem.readings, problem.candidates, problem.answers.marks
    words, documents = problem.words, candidates.document[readings.candidate]
    owner = np.append(marks.owner, -1)
    before, after = readings.first_mark - 1, readings.first_mark + readings.pieces
    is_head, is_tail = owner[before] != readings.answer, owner[after] != readings.answer
    # Spans are counted where they start.
    so_far = np.concatenate([[0], np.cumsum(chance)])

    def up_to(position: Numbers) -> Floats:
        return np.asarray(so_far[np.searchsorted(candidates.start, position)])

    opening = up_to(words.text_start)
    closing = opening + sums(candidates.document, chance, len(opening))
    left = np.where(is_head, opening[documents], np.append(up_to(marks.end), 0)[before])
    right = np.where(is_tail, closing[documents], np.append(up_to(marks.start), 0)[after])
    spans = np.maximum(up_to(candidates.start)[readings.candidate] - left, 0)
    spans += np.maximum(right - up_to(candidates.end)[readings.candidate], 0)
    return np.log1p(spans), is_tail
