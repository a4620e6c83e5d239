"""Simulated annotators, for demos and tests. Their error rates are made up, not measured."""

from collections.abc import Sequence
from enum import StrEnum
from random import Random
from typing import NamedTuple

from annotation_platform.spans.overlap import without_overlaps
from annotation_platform.spans.span import Span, Spans
from annotation_platform.spans.tokens import tokenize


class Kind(StrEnum):
    CAREFUL = "careful"
    SLOPPY = "sloppy"
    EMPTY = "empty"
    RANDOM = "random"


class SimulatedAnswer(NamedTuple):
    spans: Spans
    seconds: float


class _Habits(NamedTuple):
    # Chances for each true span.
    misses: float
    mislabels: float
    shifts: float
    # For each token.
    invents: float
    seconds: float


_HABITS = {
    Kind.CAREFUL: _Habits(misses=0.05, mislabels=0.01, shifts=0.05, invents=0.002, seconds=0.9),
    Kind.SLOPPY: _Habits(misses=0.3, mislabels=0.08, shifts=0.25, invents=0.02, seconds=0.4),
    Kind.EMPTY: _Habits(misses=1, mislabels=0, shifts=0, invents=0, seconds=0.05),
    Kind.RANDOM: _Habits(misses=1, mislabels=0, shifts=0, invents=0.12, seconds=0.12),
}
_SECONDS_TO_START = 1.5


def simulate_answer(
    kind: Kind, text: str, truth: Sequence[Span], labels: Sequence[str], random: Random
) -> SimulatedAnswer:
    """What such an annotator marks on one listing. The spans are in order and do not overlap."""
    habits, tokens = _HABITS[kind], tokenize(text)
    spans = []
    for span in truth:
        if random.random() < habits.misses:
            continue
        others = [label for label in labels if label != span.label]
        if others and random.random() < habits.mislabels:
            span = span._replace(label=random.choice(others))
        spans.append(_shifted(span, tokens, random) if random.random() < habits.shifts else span)
    spans += [
        Span(start, end, random.choice(labels))
        for start, end in tokens
        if text[start].isalnum() and random.random() < habits.invents
    ]
    seconds = (_SECONDS_TO_START + habits.seconds * len(tokens)) * random.lognormvariate(0, 0.3)
    return SimulatedAnswer(without_overlaps(spans), round(seconds, 1))


def changed_spans(
    text: str, spans: Sequence[Span], labels: Sequence[str], share: float, random: Random
) -> Spans:
    """The spans with about this `share` of them dropped, relabelled or shifted."""
    kept = []
    for span in spans:
        others = [label for label in labels if label != span.label]
        if random.random() >= share:
            kept.append(span)
        elif (change := random.choice(["drop", "relabel", "shift"])) == "shift":
            kept.append(_shifted(span, tokenize(text), random))
        elif change == "relabel" and others:
            kept.append(span._replace(label=random.choice(others)))
    return tuple(sorted(set(kept)))


def _shifted(span: Span, tokens: Sequence[tuple[int, int]], random: Random) -> Span:
    """One token longer or shorter, at either end."""
    before = [start for start, _ in tokens if start < span.start][-1:]
    after = [end for _, end in tokens if end > span.end][:1]
    second = [start for start, _ in tokens if span.start < start < span.end][:1]
    last_but_one = [end for _, end in tokens if span.start < end < span.end][-1:]
    choices = [span._replace(start=start) for start in before + second]
    choices += [span._replace(end=end) for end in after + last_but_one]
    return random.choice(choices or [span])
