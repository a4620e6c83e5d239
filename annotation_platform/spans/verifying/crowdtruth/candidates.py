"""The sentence-entity and entity-type scores of each candidate."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import hypot
from typing import NamedTuple

from annotation_platform.spans.span import Span
from annotation_platform.spans.verifying.crowdtruth.annotators import (
    AnnotatorScore,
    score_annotators,
)
from annotation_platform.spans.verifying.judgments import Candidate, Judgment, Unit

_TOLERANCE = 1e-9


class CandidateScore(NamedTuple):
    entity: float  # the sentence-entity score
    types: Mapping[str, float]  # the entity-type score of each label that anyone gave it

    @property
    def label(self) -> str | None:
        """The type that scores highest; a tie goes to the one that sorts first."""
        return max(sorted(self.types), key=self.types.__getitem__, default=None)


@dataclass(frozen=True, slots=True)
class CrowdTruth:
    units: Mapping[Unit, Mapping[Candidate, CandidateScore]]
    annotators: Mapping[str, AnnotatorScore]

    def valid_spans(self, threshold: float) -> dict[str, dict[Span, float]]:
        """By document, the chosen candidates from `threshold` up, with their best type and score.

        Overlapping ones all stay: they are each other's valid alternatives.
        """
        valid: dict[str, dict[Span, float]] = {}
        for unit, scores in self.units.items():
            spans = valid.setdefault(unit.document, {})
            for candidate, score in scores.items():
                if score.entity and score.entity >= threshold - _TOLERANCE and score.label:
                    span = Span(*candidate, score.label)
                    spans[span] = max(score.entity, spans.get(span, 0.0))
        return {document: dict(sorted(spans.items())) for document, spans in valid.items()}


def score_judgments(judgments: Iterable[Judgment], *, remove_spam: bool = True) -> CrowdTruth:
    """Score judgments with CrowdTruth. An annotator's last judgment of a unit is the one used.

    Spammers are left out of a unit's scores, unless nobody else judged it.
    """
    latest: dict[Unit, dict[str, Judgment]] = {}
    for judgment in judgments:
        latest.setdefault(judgment.unit, {})[judgment.annotator] = judgment
    units = {unit: list(own.values()) for unit, own in latest.items()}
    annotators = score_annotators(units)
    spammers = {name for name, score in annotators.items() if remove_spam and score.spam}
    scores = {
        unit: _score_unit(unit, [each for each in own if each.annotator not in spammers] or own)
        for unit, own in units.items()
    }
    return CrowdTruth(scores, annotators)


def _score_unit(unit: Unit, judgments: Sequence[Judgment]) -> dict[Candidate, CandidateScore]:
    """Each score is the cosine between the summed votes and one choice alone."""
    votes = Counter(each for judgment in judgments for each in judgment.chosen)
    length = hypot(*sorted(votes.values()), sum(not judgment.chosen for judgment in judgments))
    types = defaultdict[Candidate, Counter[str]](Counter)
    for judgment in judgments:
        for candidate, labels in judgment.types.items():
            types[candidate].update(labels)
    return {
        candidate: CandidateScore(votes[candidate] / length, _score_types(types[candidate]))
        for candidate in unit.candidates
    }


def _score_types(votes: Counter[str]) -> dict[str, float]:
    length = hypot(*sorted(votes.values()))
    return {label: votes[label] / length for label in sorted(votes)}
