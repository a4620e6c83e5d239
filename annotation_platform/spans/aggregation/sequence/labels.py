"""Which label each candidate has, if it is a span: from the marks on it and from its words."""

import numpy as np
from scipy.sparse import csc_array, csr_array

from annotation_platform.spans.aggregation.sequence.estimates import (
    Flags,
    Floats,
    Numbers,
    numbered,
    sums,
)
from annotation_platform.spans.aggregation.sequence.problem import Problem
from annotation_platform.spans.aggregation.sequence.traits import PRIOR_MARKS

_RIGHT_AT_FIRST = 0.7
# Annotators confuse the same labels on the same words, so their votes are not independent.
_TEMPER = 0.6
_BY_CONFIDENCE = 0.5  # a machine's doubt about a mark is partly doubt about its label
_PRIOR_SPANS = 1
_PENALTY = 10
_NEWTON_STEPS = 3


class LabelModel:
    """Chances have a row for each candidate and a column for each label."""

    def __init__(self, problem: Problem, share: Floats) -> None:
        words, candidates, answers = problem.words, problem.candidates, problem.answers
        marks, touches = answers.marks, problem.readings.touches
        self._count = len(problem.labels)
        # A cell is a label as one annotator gives it. Only those that occur take room.
        given = answers.annotator[marks.owner] * self._count + marks.label
        cells, cell = np.unique(given, return_inverse=True)
        self._annotator, self._given = np.divmod(cells, self._count)
        weight = touches.likeness * share[marks.owner[touches.mark]]
        weight *= np.exp(_BY_CONFIDENCE * answers.confidence_lead)[touches.mark]
        self._votes = csr_array(
            (weight, (touches.candidate, cell[touches.mark])), shape=(len(candidates), len(cells))
        )
        # Tempered votes still add up to one, or a lone answer would fade round by round.
        voices = sums(touches.candidate, weight, len(candidates))
        self._temper = np.maximum(_TEMPER, 1 / np.maximum(voices, 1))
        self._as_given = _shares(sums(marks.label, share[marks.owner], self._count))
        # Slips go to the common labels, so that a rare one is not taken for a slip.
        slips = (1 - _RIGHT_AT_FIRST) * self._as_given[:, None]
        self._imagined = _RIGHT_AT_FIRST * np.eye(self._count) + slips
        first, last = candidates.first, candidates.last
        kinds = [
            candidates.phrase,
            numbered(candidates.phrase, candidates.document),
            numbered(words.word[last], candidates.document),
            words.word[first],
            words.word[last],
            words.word[first - 1],
            words.word[last + 1],
            words.suffix[last],
            candidates.pattern,
            candidates.document,
        ]
        self._kinds = [numbered(each) for each in kinds]

    def at_first(self) -> Floats:
        by_marks = self._votes @ np.log(self._imagined[self._given])
        return _normalised(by_marks + np.log(self._as_given))

    def update(self, chance: Floats, labels: Floats) -> Floats:
        if self._count == 1:
            return labels
        expected = labels * chance[:, None]
        by_marks = self._votes @ np.log(self._confusion(expected)) * self._temper[:, None]
        return _normalised(by_marks + self._by_text(expected, chance > 0.5, labels))

    def _confusion(self, expected: Floats) -> Floats:
        """For each cell and true label, the chance that the annotator gives the cell's label."""
        counts = self._votes.T @ expected
        crowd = _summed(self._given, counts, self._count) + PRIOR_MARKS * self._imagined
        crowd /= crowd.sum(axis=0)
        own = _summed(self._annotator, counts)[self._annotator]
        return np.asarray((counts + PRIOR_MARKS * crowd[self._given]) / (own + PRIOR_MARKS))

    def _by_text(self, expected: Floats, likely: Flags, labels: Floats) -> Numbers:
        """A conditional logit over the labels of the other spans that share something with it."""
        usual = _shares(expected.sum(axis=0))
        # Single precision, and one feature at a time: with many labels the tables are large.
        base = np.log(usual, dtype=np.float32)
        counts = (expected / (_PRIOR_SPANS * usual)).astype(np.float32)

        def feature(kind: Numbers, rows: Flags | slice) -> Numbers:
            others = _summed(kind, counts)[kind[rows]] - counts[rows]
            return np.asarray(np.log(others.clip(0) + 1))

        some = np.stack([feature(kind, likely) for kind in self._kinds])
        fitted = _conditional_logit(some, labels[likely].astype(np.float32), base)
        terms = (
            w * feature(kind, slice(None)) for w, kind in zip(fitted, self._kinds, strict=True)
        )
        return sum(terms, base)


def _conditional_logit(features: Numbers, target: Numbers, base: Numbers) -> Numbers:
    """A coefficient for each feature, which is a table like `target`."""
    fitted = np.zeros(len(features), np.float32)
    for _ in range(_NEWTON_STEPS):
        guess = _normalised(base + np.tensordot(fitted, features, 1))
        means = np.einsum("fcl,cl->fc", features, guess)
        flat = (features - means[:, :, None]).reshape(len(features), -1)
        slope = flat @ target.ravel() - _PENALTY * fitted
        curvature = (flat * guess.ravel()) @ flat.T + _PENALTY * np.eye(len(features))
        fitted += np.clip(np.linalg.solve(curvature, slope), -0.5, 0.5)
    return fitted


def _shares(counts: Numbers) -> Floats:
    return np.asarray((counts + 1) / (counts.sum() + len(counts)))


def _summed(keys: Numbers, rows: Numbers, length: int = 0) -> Numbers:
    """The sum of the rows of each key."""
    shape = max(length, keys.max(initial=0) + 1), len(keys)
    members = np.ones(len(keys), rows.dtype), keys, np.arange(len(keys) + 1)
    return np.asarray(csc_array(members, shape=shape) @ rows)


def _normalised(log_weights: Numbers) -> Floats:
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
