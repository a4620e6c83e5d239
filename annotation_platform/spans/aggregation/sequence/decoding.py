"""From beliefs to spans, with a confidence for each span and each document."""

from collections.abc import Sequence

import numpy as np

from annotation_platform.spans.aggregation.sequence.counting import steadied
from annotation_platform.spans.aggregation.sequence.estimates import (
    Flags,
    Floats,
    Integers,
    logistic,
    logit,
    ridge_logistic,
    sums,
)
from annotation_platform.spans.aggregation.sequence.expert import is_checked
from annotation_platform.spans.aggregation.sequence.fit import Beliefs
from annotation_platform.spans.aggregation.sequence.problem import Problem
from annotation_platform.spans.aggregation.sequence.traits import PRIOR_MARKS
from annotation_platform.spans.dataset import Prediction
from annotation_platform.spans.span import Span

# F1 gains from whatever is right more often than half the F1 itself.
WORTH_KEEPING = 0.35
LABEL_TEMPER = 0.8
SUREST = 0.95  # a whole crowd can read a guideline otherwise than the expert does
# Where annotators dispute a listing's labels, even those that they agree on are less sure.
BY_DISPUTE = 0.5
STAYS_UNSEEN = 0.5  # of the spans that nobody marks; the text gives the others away
_CALIBRATION_PENALTY = 5


def decode(
    problem: Problem, beliefs: Beliefs, keys: Sequence[str], density: float | None = None
) -> list[Prediction]:
    """One prediction for each document. `density` is the spans a character, if known."""
    candidates, words = problem.candidates, problem.words
    label = _labels(problem, beliefs)
    chance, sure = _honest_chances(problem, beliefs, label)
    chosen = _choose(problem, chance, beliefs.labels)
    if beliefs.unaided:
        shift, slope = _recalibration(problem, beliefs.unaided)
        sure = logistic(shift + (1 + slope) * logit(sure))

    def by_document(values: Floats | Flags) -> Floats:
        return sums(candidates.document, values, len(keys))

    if density is None:
        density = span_density(problem, beliefs)
    right, unseen = by_document(sure * chosen), density * words.text_length * (1 - beliefs.noticed)
    true = SUREST * by_document(chance) + STAYS_UNSEEN * unseen
    kept = by_document(chosen)
    # An empty consensus has F1 1 if there is no span, and 0 otherwise.
    f1 = 2 * right / np.maximum(kept + np.maximum(true, right), 1)
    confidence = np.where(kept > 0, f1, np.exp(-true))
    origin = words.text_start[candidates.document]
    columns = candidates.document, candidates.start - origin, candidates.end - origin, label, sure
    spans: list[dict[Span, float]] = [{} for _ in keys]
    for at, start, end, number, value in zip(*(c[chosen].tolist() for c in columns), strict=True):
        spans[at][Span(start, end, problem.labels[number])] = round(value, 3)
    return [
        Prediction(key, own, round(value, 3))
        for key, own, value in zip(keys, spans, confidence.tolist(), strict=True)
    ]


def span_density(problem: Problem, beliefs: Beliefs) -> float:
    """True spans a character, counting those that nobody marked."""
    read = problem.words.text_length @ beliefs.noticed
    return float(problem.lattice.chances(beliefs.scores).sum() / max(read, 1))


def _labels(problem: Problem, beliefs: Beliefs) -> Integers:
    """Each candidate's likeliest label, or the one that a lone answer gave it."""
    of_mark, label = problem.candidates.of_mark, beliefs.labels.argmax(axis=1)
    is_lone = _has_a_lone_answer(problem)[of_mark]
    label[of_mark[is_lone]] = problem.answers.marks.label[is_lone]
    return np.asarray(label)


def _has_a_lone_answer(problem: Problem) -> Flags:
    return np.asarray(problem.answers.count[problem.candidates.document] == 1)


def _choose(problem: Problem, chance: Floats, labels: Floats) -> Flags:
    """What gains most in span F1 and character F1 together. A lone answer is never overruled."""
    candidates = problem.candidates
    cuts, place = np.unique([candidates.start, candidates.end], return_inverse=True)
    first, stop = place.reshape(2, -1)
    level = np.cumsum(sums(first, chance, len(cuts)) - sums(stop, chance, len(cuts)))
    before = np.concatenate([[0], np.cumsum(level[:-1] * np.diff(cuts))])
    typical = (chance @ candidates.length + 1) / (chance.sum() + 0.1)
    by_character = (before[stop] - before[first] - WORTH_KEEPING * candidates.length) / typical
    by_span = chance * labels.max(axis=1) - WORTH_KEEPING
    best = problem.lattice.best(by_span + by_character)
    return np.where(_has_a_lone_answer(problem), candidates.is_marked, best)


def _honest_chances(problem: Problem, beliefs: Beliefs, label: Integers) -> tuple[Floats, Floats]:
    """Each candidate's chance of being a span, and of being one with this label."""
    softened = beliefs.labels**LABEL_TEMPER
    chance = problem.lattice.chances(beliefs.scores * beliefs.temper)
    right = softened[np.arange(len(label)), label] / softened.sum(axis=1)
    right *= 1 - BY_DISPUTE * _dispute(problem, chance, beliefs.labels)[problem.candidates.document]
    sure = np.asarray(SUREST * chance * right)
    if beliefs.share is not None:
        sure = np.minimum(steadied(problem, sure, label, beliefs.share), SUREST)
    return chance, sure


def _dispute(problem: Problem, chance: Floats, labels: Floats) -> Floats:
    """For each document, the share of the marks on its spans that give another label."""
    answers, of_mark = problem.answers, problem.candidates.of_mark
    document, count = answers.document[answers.marks.owner], len(answers.count)
    differs = answers.marks.label != labels.argmax(axis=1)[of_mark]
    marks = sums(document, chance[of_mark], count)
    return sums(document, chance[of_mark] * differs, count) / (marks + PRIOR_MARKS)


def _recalibration(problem: Problem, beliefs: Beliefs) -> Floats:
    """Platt's scaling on the documents that an expert has done. It needs many to move far."""
    of_known, label = problem.candidates.of_known, _labels(problem, beliefs)
    chance, sure = _honest_chances(problem, beliefs, label)
    checked = _choose(problem, chance, beliefs.labels) & is_checked(problem)
    right = np.zeros(len(checked))
    right[of_known] = label[of_known] == problem.known.label
    odds = logit(sure)[checked]
    ones = np.ones(len(odds))
    return ridge_logistic(np.stack([ones, odds]), right[checked], ones, odds, _CALIBRATION_PENALTY)
