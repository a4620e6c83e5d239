"""The verify task as plain values: what was asked, and what each annotator chose."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from annotation_platform.spans.dataset import Answer
from annotation_platform.spans.span import Span, Spans


class Candidate(NamedTuple):
    """A stretch of text that may be an entity. Its label is still to be chosen."""

    start: int
    end: int


class Unit(NamedTuple):
    """One question: which of these candidates on one document are valid, and of which type?"""

    document: str
    candidates: tuple[Candidate, ...]


@dataclass(frozen=True, slots=True)
class Judgment:
    """One annotator's reply to one unit. Nothing chosen means "none of these is valid".

    `types` may give a candidate several labels, and may cover candidates that were not chosen.
    """

    unit: Unit
    annotator: str
    chosen: frozenset[Candidate]
    types: Mapping[Candidate, Sequence[str]]

    def spans(self) -> Spans:
        """The chosen candidates, once for each of their types."""
        typed = {Span(*each, label) for each in self.chosen for label in self.types.get(each, ())}
        return tuple(sorted(typed))


def judge(unit: Unit, annotator: str, spans: Iterable[Span]) -> Judgment:
    """The judgment of someone who gave these spans. Those outside the unit are left out."""
    return _judgment(unit, annotator, (span for span in spans if span[:2] in unit.candidates))


def _judgment(unit: Unit, annotator: str, spans: Iterable[Span]) -> Judgment:
    types: dict[Candidate, list[str]] = defaultdict(list)
    for start, end, label in set(spans):
        types[Candidate(start, end)].append(label)
    return Judgment(unit, annotator, frozenset(types), dict(types))


def clusters(candidates: Iterable[Candidate]) -> list[tuple[Candidate, ...]]:
    """Groups of candidates that overlap, directly or through others, in the order of the text."""
    groups: list[list[Candidate]] = []
    reach = 0
    for candidate in sorted(set(candidates)):
        if not groups or candidate.start >= reach:
            groups.append([])
        groups[-1].append(candidate)
        reach = max(reach, candidate.end)
    return [tuple(group) for group in groups]


def implied_judgments(answers: Sequence[Answer]) -> Iterator[Judgment]:
    """Free answers to one document, read as if each cluster of their spans had been a unit."""
    marked = (Candidate(start, end) for answer in answers for start, end, _ in answer.spans)
    units = [Unit(answers[0].document, cluster) for cluster in clusters(marked)]
    place = {each: index for index, unit in enumerate(units) for each in unit.candidates}
    for answer in answers:
        within: dict[int, list[Span]] = defaultdict(list)
        for span in answer.spans:
            within[place[Candidate(span.start, span.end)]].append(span)
        for index, unit in enumerate(units):
            yield _judgment(unit, answer.annotator, within.get(index, ()))
