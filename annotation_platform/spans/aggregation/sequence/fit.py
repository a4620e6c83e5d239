"""Expectation maximisation: beliefs about spans teach the parts, which then revise the beliefs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from annotation_platform.spans.aggregation.sequence import expert, votes
from annotation_platform.spans.aggregation.sequence.attention import sight
from annotation_platform.spans.aggregation.sequence.clear_spans import checked_sight
from annotation_platform.spans.aggregation.sequence.copies import share_of_a_vote
from annotation_platform.spans.aggregation.sequence.estimates import Flags, Floats, logit
from annotation_platform.spans.aggregation.sequence.labels import LabelModel
from annotation_platform.spans.aggregation.sequence.problem import Problem
from annotation_platform.spans.aggregation.sequence.strays import validity
from annotation_platform.spans.aggregation.sequence.text_evidence import TextEvidence
from annotation_platform.spans.aggregation.sequence.traits import (
    Traits,
    lead_on_gold,
    worth_of_marks,
)

ROUNDS = 7
ROUNDS_WITH_EXPERT = 2
# People mark what looks like a span, so salience and votes partly say the same thing.
SAID_TWICE = 0.5
# The text may add a span that all overlooked more readily than move ends that someone drew.
REDRAWN = 2.0
# The parts of the model overlap in what they know, which makes it too sure of itself.
TEMPER = 0.6


@dataclass(frozen=True)
class Beliefs:
    scores: Floats  # each candidate's log odds, were there no other in its way
    labels: Floats  # a row of chances for each candidate
    noticed: Floats  # by document, the chance that a given span was marked at all
    traits: Traits
    temper: float = 1.0  # what the scores are multiplied by for an honest confidence
    share: Floats | None = (
        None  # each answer's vote, if the beliefs were learned from these answers
    )
    unaided: "Beliefs | None" = None  # as they were before an expert's spans were taken as true


def vote(problem: Problem, traits: Traits, share: Floats, valid: Floats) -> Beliefs:
    """A weighted vote: all that can be said without learning from the documents."""
    weights = votes.mark_weights(problem, traits)
    scores = (
        votes.before_votes(problem, valid, weights)
        + votes.support(problem, traits, weights, share)
        + votes.silence(problem, traits.recall.own[problem.readings.annotator], share)
    )
    noticed = votes.chance_of_notice(problem, traits, share)
    return Beliefs(scores, LabelModel(problem, share).at_first(), noticed, traits)


def fit(
    problem: Problem,
    gold_scores: Mapping[str, Sequence[float]],
    shared_votes: Sequence[Collection[str]],
) -> Beliefs:
    """An expert's documents first test the model, and only then teach it.

    Once taught, it does better on them than on any others, and they could not test it fairly.
    """
    model = _Model(problem, gold_scores, share_of_a_vote(problem, shared_votes))
    beliefs = model.at_first()
    for _ in range(ROUNDS):
        parts, beliefs = model.revise(problem.lattice.chances(beliefs.scores), beliefs.labels)
        correction = expert.learn_correction(problem, parts, TEMPER)
        beliefs = replace(beliefs, scores=expert.corrected(problem, parts, correction))
    unaided = beliefs
    for _ in range(ROUNDS_WITH_EXPERT if problem.is_known.any() else 0):
        taught = expert.overruled(problem, problem.lattice.chances(beliefs.scores), beliefs.labels)
        parts, beliefs = model.revise(*taught)
        scores = expert.corrected(problem, parts, correction)
        beliefs = replace(beliefs, scores=scores, unaided=unaided)
    return beliefs


class _Model:
    def __init__(
        self, problem: Problem, gold_scores: Mapping[str, Sequence[float]], share: Floats
    ) -> None:
        self._problem = problem
        self._gold_lead = lead_on_gold(problem.answers.names, gold_scores)
        self._share = share
        self._valid = validity(problem, self._share)
        self._redrawn = REDRAWN * _redraws_a_mark(problem)
        self._text, self._labels = TextEvidence(problem), LabelModel(problem, self._share)

    def at_first(self) -> Beliefs:
        return vote(self._problem, Traits.at_first(self._gold_lead), self._share, self._valid)

    def revise(self, chance: Floats, labels: Floats) -> tuple[Floats, Beliefs]:
        """New beliefs, and the three parts of their scores: text, marks and silence."""
        problem, share = self._problem, self._share
        traits = Traits.learn(problem, chance, self._gold_lead)
        noticed = votes.chance_of_notice(problem, traits, share)
        weights = votes.mark_weights(problem, traits, worth_of_marks(problem, chance))
        support = votes.support(problem, traits, weights, share)
        seen = sight(problem, traits, chance, labels.argmax(1))
        silence = votes.silence(problem, checked_sight(problem, traits, share, seen), share)
        read = np.maximum(noticed, problem.is_known & (problem.answers.count == 0))
        prior = np.logaddexp(
            votes.before_votes(problem, self._valid, weights) + self._text.log_odds(chance, read),
            logit(self._text.salience(chance, read)) - SAID_TWICE * support - self._redrawn,
        )
        parts = np.stack([prior, support, silence])
        labels = self._labels.update(chance, labels)
        return parts, Beliefs(parts.sum(axis=0), labels, noticed, traits, TEMPER, share)


def _redraws_a_mark(problem: Problem) -> Flags:
    """The candidates that nobody marked, but that overlap a mark."""
    touched = np.bincount(problem.readings.touches.candidate, minlength=len(problem.candidates))
    return np.asarray((touched > 0) & ~problem.candidates.is_marked)
