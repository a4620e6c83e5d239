"""From beliefs to spans, with a confidence for each span and each document."""

from collections.abc import Sequence

import numpy as np

from annotation_platform.spans.aggregation.sequence.estimates import (
    Flags,
    Floats,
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
    chance, sure = _honest_chances(problem, beliefs)
    label, chosen = beliefs.labels.argmax(axis=1), _choose(problem, chance, beliefs.labels)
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


def _choose(problem: Problem, chance: Floats, labels: Floats) -> Flags:
    """What gains most in span F1 and character F1 together."""
    candidates = problem.candidates
    cuts, place = np.unique([candidates.start, candidates.end], return_inverse=True)
    first, stop = place.reshape(2, -1)
    level = np.cumsum(sums(first, chance, len(cuts)) - sums(stop, chance, len(cuts)))
    before = np.concatenate([[0], np.cumsum(level[:-1] * np.diff(cuts))])
    typical = (chance @ candidates.length + 1) / (chance.sum() + 0.1)
    by_character = (before[stop] - before[first] - WORTH_KEEPING * candidates.length) / typical
    by_span = chance * labels.max(axis=1) - WORTH_KEEPING
    return problem.lattice.best(by_span + by_character)


def _honest_chances(problem: Problem, beliefs: Beliefs) -> tuple[Floats, Floats]:
    """Each candidate's chance of being a span, and of being one with its likeliest label."""
    softened = beliefs.labels**LABEL_TEMPER
    chance = problem.lattice.chances(beliefs.scores * beliefs.temper)
    label = softened.max(axis=1) / softened.sum(axis=1)
    label *= 1 - BY_DISPUTE * _dispute(problem, chance, beliefs.labels)[problem.candidates.document]
    return chance, np.asarray(SUREST * chance * label)


def _dispute(problem: Problem, chance: Floats, labels: Floats) -> Floats:
    """For each document, the share of the marks on its spans that give another label."""
    answers, of_mark = problem.answers, problem.candidates.of_mark
    document, count = answers.document[answers.marks.owner], len(answers.count)
    differs = answers.marks.label != labels.argmax(axis=1)[of_mark]
    marks = sums(document, chance[of_mark], count)
    return sums(document, chance[of_mark] * differs, count) / (marks + PRIOR_MARKS)


def _recalibration(problem: Problem, beliefs: Beliefs) -> Floats:
    """Platt's scaling on the documents that an expert has done. It needs many to move far."""
    of_known = problem.candidates.of_known
    chance, sure = _honest_chances(problem, beliefs)
    checked = _choose(problem, chance, beliefs.labels) & is_checked(problem)
    right = np.zeros(len(checked))
    right[of_known] = beliefs.labels[of_known].argmax(axis=1) == problem.known.label
    odds = logit(sure)[checked]
    ones = np.ones(len(odds))
    return ridge_logistic(np.stack([ones, odds]), right[checked], ones, odds, _CALIBRATION_PENALTY)
