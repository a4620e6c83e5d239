"""What a fit learns about a crowd, small enough to store and to judge new answers by."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from annotation_platform.spans.aggregation.method import Evidence
from annotation_platform.spans.aggregation.sequence.blocks import blocks, problem_of
from annotation_platform.spans.aggregation.sequence.crowded import spread_out
from annotation_platform.spans.aggregation.sequence.decoding import decode, span_density
from annotation_platform.spans.aggregation.sequence.estimates import Floats, logistic, logit
from annotation_platform.spans.aggregation.sequence.fit import fit, vote
from annotation_platform.spans.aggregation.sequence.problem import Problem
from annotation_platform.spans.aggregation.sequence.traits import (
    AT_FIRST,
    Rates,
    Traits,
    expected_f1,
    lead_on_gold,
    usual_grade,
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
    grade: float | None = None  # the usual one on gold


def learn_crowd(evidence: Evidence) -> Crowd:
    """Rejected answers may be among the evidence: they are judged, but take no part in the fit."""
    evidence, _ = spread_out(evidence)
    kept = {key: [a for a in own if not a.rejected] for key, own in evidence.answers.items()}
    counted = replace(evidence, answers={key: own for key, own in kept.items() if own})
    overall, by_annotator = [], defaultdict(list)
    for keys in blocks(counted):
        problem = problem_of(counted, keys)
        if not len(problem.candidates):
            continue
        beliefs = fit(problem, evidence.gold_scores, evidence.shared_votes)
        usual = [rate.crowd for rate in beliefs.traits]
        overall.append((len(problem.answers), *usual, span_density(problem, beliefs)))
        chance = problem.lattice.chances(beliefs.scores)
        rows = _judged(problem, beliefs.traits, chance, beliefs.labels)
        given = (each for key in keys for each in evidence.answers.get(key, ()))
        if with_rejected := {each.annotator for each in given if each.rejected}:
            whole = problem_of(evidence, keys)
            chance, labels = _carried_over(problem, whole, chance, beliefs.labels)
            lead = lead_on_gold(whole.answers.names, evidence.gold_scores)
            on_all = _judged(whole, Traits.learn(whole, chance, lead), chance, labels)
            rows |= {name: on_all[name] for name in with_rejected}
        for name, row in rows.items():
            by_annotator[name].append(row)
    if not overall:
        return Crowd()
    *usual, density = _mean(overall)
    means = {name: _mean(rows) for name, rows in by_annotator.items()}
    habits = {name: Habits(*row[:3]) for name, row in means.items()}
    quality = {name: row[3] for name, row in means.items()}
    return Crowd(Habits(*usual), density, habits, quality, usual_grade(evidence.gold_scores))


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
    leads = zip(names, lead_on_gold(names, gold_scores or {}, crowd.grade), strict=True)
    usual = logit(np.array(crowd.usual))
    own = np.array([crowd.habits.get(name) or logistic(usual + lead) for name, lead in leads])
    traits = Traits(*map(Rates, own.T, crowd.usual))
    beliefs = vote(problem, traits, np.ones(len(answers)), np.ones(len(names)))
    return decode(problem, beliefs, [""], crowd.density)[0].confidence or 0.0


def _judged(
    problem: Problem, traits: Traits, chance: Floats, labels: Floats
) -> dict[str, Sequence[float]]:
    """By annotator: the number of their answers, their habits and their quality."""
    answers, quality = problem.answers, expected_f1(problem, chance, labels)
    columns = np.bincount(answers.annotator), *(rate.own for rate in traits), quality
    return dict(zip(answers.names, np.transpose(columns).tolist(), strict=True))


def _carried_over(
    problem: Problem, whole: Problem, chance: Floats, labels: Floats
) -> tuple[Floats, Floats]:
    """Beliefs about the candidates of `whole`, which has more answers to the same documents."""
    _, source, target = np.intersect1d(
        problem.candidates.extent, whole.candidates.extent, return_indices=True
    )
    new_chance = np.zeros(len(whole.candidates))
    new_labels = np.zeros((len(whole.candidates), len(whole.labels)))
    new_chance[target] = chance[source]
    new_labels[np.ix_(target, np.isin(whole.labels, problem.labels))] = labels[source]
    return new_chance, new_labels


def _mean(rows: Iterable[Sequence[float]]) -> list[float]:
    """Of the other columns, weighted by the first."""
    table = np.array(list(rows))
    return [float(each) for each in np.average(table[:, 1:], axis=0, weights=table[:, 0])]
