"""Expectation maximisation: beliefs about spans teach the parts, which then revise the beliefs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from annotation_platform.spans.aggregation.sequence import votes
from annotation_platform.spans.aggregation.sequence.attention import sight
from annotation_platform.spans.aggregation.sequence.copies import share_of_a_vote
from annotation_platform.spans.aggregation.sequence.estimates import Floats, logit
from annotation_platform.spans.aggregation.sequence.labels import LabelModel
from annotation_platform.spans.aggregation.sequence.problem import Problem
from annotation_platform.spans.aggregation.sequence.text_model import TextModel
from annotation_platform.spans.aggregation.sequence.traits import Traits, lead_on_gold, worth_of_marks

ROUNDS = 5
MARKED = -1.0  # the log odds of a marked candidate, before its votes
# People mark what looks like a span, so salience and votes partly say the same thing.
SAID_TWICE = 0.5
# The parts of the model overlap in what they know, which makes it too sure of itself.
TEMPER = 0.6
_IMPOSSIBLE = -50.0


@dataclass(frozen=True)
class Beliefs:
    scores: Floats  # each candidate's log odds, were there no other in its way
    labels: Floats  # a row of chances for each candidate
    noticed: Floats  # by document, the chance that a given span was marked at all
    traits: Traits
    temper: float = 1.0  # what the scores are multiplied by for an honest confidence


def vote(problem: Problem, traits: Traits, share: Floats) -> Beliefs:
    """A weighted vote: all that can be said without learning from the documents."""
    support = votes.support(problem, traits, votes.mark_weights(problem, traits), share)
    silence = votes.silence(problem, traits.recall.own[problem.readings.annotator], share)
    scores = np.where(problem.candidates.is_marked, MARKED + support + silence, _IMPOSSIBLE)
    noticed = votes.chance_of_notice(problem, traits, share)
    return Beliefs(scores, LabelModel(problem, share).at_first(), noticed, traits)


def fit(problem: Problem, gold_scores: Mapping[str, Sequence[float]]) -> Beliefs:
    gold_lead = lead_on_gold(problem.answers.names, gold_scores)
    share = share_of_a_vote(problem) * problem.answers.has_vote
    text, label_model = TextModel(problem), LabelModel(problem, share)
    beliefs = vote(problem, Traits.at_first(gold_lead), share)
    for _ in range(ROUNDS):
        chance, labels = _with_known(problem, beliefs)
        traits = Traits.learn(problem, chance, gold_lead)
        noticed = votes.chance_of_notice(problem, traits, share)
        weights = votes.mark_weights(problem, traits, worth_of_marks(problem, chance))
        support = votes.support(problem, traits, weights, share)
        silence = votes.silence(problem, sight(problem, traits, chance, labels.argmax(1)), share)
        read = np.where(problem.is_known, 1, noticed)
        if_marked = MARKED + text.log_odds(chance, read)
        prior = np.logaddexp(
            np.where(problem.candidates.is_marked, if_marked, _IMPOSSIBLE),
            logit(text.salience(chance, read)) - SAID_TWICE * support,
        )
        scores = prior + support + silence
        beliefs = Beliefs(scores, label_model.update(chance, labels), noticed, traits, TEMPER)
    return beliefs


def _with_known(problem: Problem, beliefs: Beliefs) -> tuple[Floats, Floats]:
    """Chances of spans and of labels, with the expert's in place of the model's."""
    candidates = problem.candidates
    chance, labels = problem.lattice.chances(beliefs.scores), beliefs.labels.copy()
    chance[problem.is_known[candidates.document]] = 0
    chance[candidates.of_known] = 1
    labels[candidates.of_known] = np.eye(len(problem.labels))[problem.known.label]
    return chance, labels
