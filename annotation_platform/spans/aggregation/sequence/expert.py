"""What the model takes from the documents whose spans an expert has given."""

import numpy as np

from annotation_platform.spans.aggregation.sequence.estimates import (
    Flags,
    Floats,
    logit,
    ridge_logistic,
)
from annotation_platform.spans.aggregation.sequence.problem import Problem

_LEVELS_OFF_AT = 5  # log odds
_PENALTY = 10


def is_checked(problem: Problem) -> Flags:
    """The candidates on which the expert's spans test the answers."""
    return np.asarray((problem.is_known & (problem.answers.count > 0))[problem.candidates.document])


def learn_correction(problem: Problem, parts: Floats, temper: float) -> Floats:
    """How much to add to the scores, and to the weight of each of their parts.

    Only an expert can tell a crowd that overlooks spans from one that shares false ones.
    """
    candidates = problem.candidates
    checked = is_checked(problem) & candidates.is_marked
    if not checked.any():
        return np.zeros(len(parts) + 1)
    is_span = np.isin(np.flatnonzero(checked), candidates.of_known)
    odds = logit(problem.lattice.chances(parts.sum(axis=0) * temper))[checked]
    features = _features(parts[:, checked])
    return ridge_logistic(features, is_span, np.ones(len(odds)), odds, _PENALTY) / temper


def corrected(problem: Problem, parts: Floats, correction: Floats) -> Floats:
    change = problem.candidates.is_marked * (correction @ _features(parts))
    return np.asarray(parts.sum(axis=0) + change)


def overruled(problem: Problem, chance: Floats, labels: Floats) -> tuple[Floats, Floats]:
    """Chances of spans and of labels, with the expert's in place of the model's."""
    candidates = problem.candidates
    chance, labels = np.where(problem.is_known[candidates.document], 0, chance), labels.copy()
    chance[candidates.of_known] = 1
    labels[candidates.of_known] = np.eye(len(problem.labels))[problem.known.label]
    return chance, labels


def _features(parts: Floats) -> Floats:
    return np.vstack([np.ones(parts.shape[1]), _LEVELS_OFF_AT * np.tanh(parts / _LEVELS_OFF_AT)])
