"""The evidence that the answers give for each candidate, in log odds."""

import numpy as np

from annotation_platform.spans.aggregation.sequence.estimates import (
    Floats,
    logit,
    numbered,
    sums,
)
from annotation_platform.spans.aggregation.sequence.problem import Problem
from annotation_platform.spans.aggregation.sequence.traits import PRIOR_MARKS, Traits

MARKED = -1.0  # the log odds of a marked candidate, before its votes
VOTE = 2.0  # of an average annotator, for exactly what they marked
PRECISE = 0.78  # in a crowd more precise than this, even a below-average annotator has a full vote
LEAST_VOTE = 0.1
# Annotators overlook the same things, so a miss counts for less than it would if independent.
MISS = 0.7
SUREST_SIGHT = 0.98
# A mark with other ends speaks against a candidate, the more so from an exact annotator.
OTHER_ENDS, OTHER_ENDS_BY_EXACTNESS = 0.3, 0.15
# The most that a lone mark can reach, where half of its marker's are strays, and how that rises.
HALF_VALID, BY_VALIDITY = -1.5, 1.5
_IMPOSSIBLE = -50.0


def mark_weights(problem: Problem, traits: Traits, worth: Floats | None = None) -> Floats:
    """By the marker's precision; given each mark's `worth`, by that on the mark's label."""
    marks = problem.answers.marks
    marker = problem.answers.annotator[marks.owner]
    precision = traits.precision.own[marker]
    if worth is not None:
        ones, kind = np.ones(len(worth)), numbered(marker, marks.label)
        imagined = PRIOR_MARKS * precision
        precision = (sums(kind, worth)[kind] + imagined) / (sums(kind, ones)[kind] + PRIOR_MARKS)
    lead = logit(precision) - logit(min(traits.precision.crowd, PRECISE))
    return np.maximum(VOTE + lead + problem.answers.confidence_lead, LEAST_VOTE)


def before_votes(problem: Problem, valid: Floats, weights: Floats) -> Floats:
    """A candidate starts lower where only annotators with many strays marked it."""
    marker = problem.answers.annotator[problem.answers.marks.owner]
    odds = np.full(len(problem.candidates), _IMPOSSIBLE)
    with_the_vote = (
        HALF_VALID + BY_VALIDITY * logit(valid)[marker] + problem.answers.confidence_lead
    )
    np.maximum.at(odds, problem.candidates.of_mark, with_the_vote - weights)
    return np.asarray(np.minimum(odds, MARKED))


def support(problem: Problem, traits: Traits, weights: Floats, share: Floats) -> Floats:
    """From the marks that touch it. `share` is how much each answer counts."""
    readings = problem.readings
    touches = readings.touches
    against = np.clip(OTHER_ENDS + OTHER_ENDS_BY_EXACTNESS * traits.exactness.lead, 0.05, 0.9)
    partial = readings.inside * np.sqrt(readings.cover) - against[readings.annotator]
    fit = np.where(readings.is_exact, 1, partial) * share[readings.answer]
    votes = weights[touches.mark] * fit[touches.reading]
    return sums(touches.candidate, votes, len(problem.candidates))


def silence(problem: Problem, sight: Floats, share: Floats) -> Floats:
    """From the answers that left it unmarked, given each one's chance of seeing a span there."""
    readings = problem.readings
    unseen = np.log1p(-np.clip(sight, 0.01, SUREST_SIGHT)) * share[readings.answer]
    return MISS * sums(readings.candidate, (1 - readings.cover) * unseen, len(problem.candidates))


def chance_of_notice(problem: Problem, traits: Traits, share: Floats) -> Floats:
    """For each document, the chance that any of its answers touches a given span."""
    answers = problem.answers
    unseen = np.log1p(-np.minimum(traits.recall.own, SUREST_SIGHT))[answers.annotator] * share
    return np.asarray(-np.expm1(MISS * sums(answers.document, unseen, len(answers.count))))
