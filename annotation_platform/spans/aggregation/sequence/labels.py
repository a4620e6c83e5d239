"""Which label each candidate has, if it is a span: from the marks on it and from its words."""

import numpy as np
from scipy.sparse import csr_array

from annotation_platform.spans.aggregation.sequence.estimates import Floats, Numbers, numbered, sums
from annotation_platform.spans.aggregation.sequence.problem import Problem
from annotation_platform.spans.aggregation.sequence.traits import PRIOR_MARKS

_RIGHT_AT_FIRST = 0.7
# Annotators confuse the same labels on the same words, so their votes are not independent.
_TEMPER = 0.6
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
        self._votes = csr_array(
            (weight, (touches.candidate, cell[touches.mark])), shape=(len(candidates), len(cells))
        )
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
        return _normalised(self._votes @ np.log(self._imagined()[self._given]))

    def update(self, chance: Floats, labels: Floats) -> Floats:
        if self._count == 1:
            return labels
        expected = labels * chance[:, None]
        by_marks = self._votes @ np.log(self._confusion(expected)) * _TEMPER
        return _normalised(by_marks + self._by_text(chance, labels))

    def _imagined(self) -> Floats:
        wrong = (1 - _RIGHT_AT_FIRST) / self._count
        return np.eye(self._count) * _RIGHT_AT_FIRST + wrong

    def _confusion(self, expected: Floats) -> Floats:
        """For each cell and true label, the chance that the annotator gives the cell's label."""
        counts = self._votes.T @ expected
        crowd = _summed(self._given, counts, self._count) + PRIOR_MARKS * self._imagined()
        crowd /= crowd.sum(axis=0)
        own = _summed(self._annotator, counts)[self._annotator]
        return np.asarray((counts + PRIOR_MARKS * crowd[self._given]) / (own + PRIOR_MARKS))

    def _by_text(self, chance: Floats, labels: Floats) -> Floats:
        """A conditional logit over the labels of the other spans that share something with it."""
        expected = labels * chance[:, None]
        usual = (expected.sum(axis=0) + 1) / (chance.sum() + self._count)
        features = np.empty((len(self._kinds), *labels.shape), np.float32)
        for feature, kind in zip(features, self._kinds, strict=True):
            others = np.maximum(_summed(kind, expected)[kind] - expected, 0)
            feature[:] = np.log(others / (_PRIOR_SPANS * usual) + 1)
        base, fitted = np.log(usual), np.zeros(len(features))
        likely = chance > 0.5
        some, target = features[:, likely], labels[likely]
        for _ in range(_NEWTON_STEPS):
            guess = _normalised(base + np.tensordot(fitted, some, 1))
            centred = some - (some * guess).sum(axis=2, keepdims=True)
            flat = centred.reshape(len(some), -1)
            slope = flat @ target.ravel() - _PENALTY * fitted
            curvature = (flat * guess.ravel()) @ flat.T + _PENALTY * np.eye(len(some))
            fitted += np.clip(np.linalg.solve(curvature, slope), -0.5, 0.5)
        return np.asarray(base + np.tensordot(fitted, features, 1))


def _summed(keys: Numbers, rows: Floats, length: int = 0) -> Floats:
    return np.stack([sums(keys, column, length) for column in rows.T], axis=1)


def _normalised(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
