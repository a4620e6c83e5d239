"""What a fit learns about a crowd, small enough to store and to judge new answers by."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from annotation_platform.spans.aggregation.method import Evidence
from annotation_platform.spans.aggregation.sequence.blocks import problems
from annotation_platform.spans.aggregation.sequence.decoding import decode, span_density
from annotation_platform.spans.aggregation.sequence.estimates import logistic, logit
from annotation_platform.spans.aggregation.sequence.fit import fit, vote
from annotation_platform.spans.aggregation.sequence.problem import Problem
from annotation_platform.spans.aggregation.sequence.traits import (
    AT_FIRST,
    Rates,
    Traits,
    exact_f1,
    lead_on_gold,
)
from annotation_platform.spans.dataset import Answer


class Habits(NamedTuple):
    precision: float
    recall: float
    exactness: float


@dataclass(frozen=True)
class Crowd:
    """The defaults stand for a crowd of which nothing is known yet."""

    usual: Habits = Habits(*AT_FIRST)  # noqa: RUF009
    density: float = 0.005  # true spans a character
    habits: Mapping[str, Habits] = field(default_factory=dict)  # by annotator
    quality: Mapping[str, float] = field(default_factory=dict)  # the same: their expected F1


def learn_crowd(evidence: Evidence) -> Crowd:
    """Rejected answers may be among the evidence: they are judged, but have no vote."""
    overall, by_annotator = [], defaultdict(list)
    for _, problem in problems(evidence):
        if not len(problem.candidates):
            continue
        beliefs, answers = fit(problem, evidence.gold_scores), problem.answers
        rates = beliefs.traits.precision, beliefs.traits.recall, beliefs.traits.exactness
        density = span_density(problem, beliefs)
        overall.append((len(answers), *(rate.crowd for rate in rates), density))
        chance = problem.lattice.chances(beliefs.scores)
        quality = exact_f1(problem, chance, beliefs.labels)
        columns = np.bincount(answers.annotator), *(rate.own for rate in rates), quality
        for name, *row in zip(answers.names, *columns, strict=True):
            by_annotator[name].append(row)
    if not overall:
        return Crowd()
    *usual, density = _mean(overall)
    means = {name: _mean(rows) for name, rows in by_annotator.items()}
    habits = {name: Habits(*row[:3]) for name, row in means.items()}
    return Crowd(Habits(*usual), density, habits, {name: row[3] for name, row in means.items()})


def listing_confidence(
    text: str,
    answers: Sequence[Answer],
    crowd: Crowd,
    gold_scores: Mapping[str, Sequence[float]] | None = None,
) -> float:
    """The expected span F1 of these answers' consensus. It takes milliseconds: nothing is fitted.

    An annotator whom `crowd` has not met is taken for a usual one, better or worse by their gold.
    """
    problem = Problem([text], [answers], {})
    names = problem.answers.names
    leads = zip(names, lead_on_gold(names, gold_scores or {}), strict=True)
    usual = logit(np.array(crowd.usual))
    own = np.array([crowd.habits.get(name) or logistic(usual + lead) for name, lead in leads])
    traits = Traits(*map(Rates, own.T, crowd.usual))
    beliefs = vote(problem, traits, np.ones(len(answers)), np.ones(len(names)))
    return decode(problem, beliefs, [""], crowd.density)[0].confidence


def _mean(rows: Iterable[Sequence[float]]) -> list[float]:
    """Of the other columns, weighted by the first."""
    table = np.array(list(rows))
    return [float(each) for each in np.average(table[:, 1:], axis=0, weights=table[:, 0])]
