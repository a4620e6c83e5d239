"""Cutting a text into pieces, so that several sets of spans can be drawn under it in lanes."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from annotation_platform.spans.span import Span, Spans
from annotation_platform.spans.tokens import tokenize


class Cell(NamedTuple):
    """One lane under one piece."""

    owner: int
    label: str | None
    begins: bool
    ends: bool


class Piece(NamedTuple):
    """No cells where nobody marked the text; else one for each lane."""

    text: str
    cells: tuple[Cell, ...]


def align(text: str, span_sets: Sequence[Spans]) -> list[Piece]:
    """Each set gets a lane, and more where its own spans overlap. The pieces join to the text."""
    lanes = [(owner, lane) for owner, spans in enumerate(span_sets) for lane in _lanes(spans)]
    cuts = {0, len(text)} | {edge for spans in span_sets for span in spans for edge in span[:2]}
    remaining = [lane[::-1] for _, lane in lanes]
    pieces = []
    for start, end in pairwise(sorted(cuts)):
        for lane in remaining:
            if lane and lane[-1].end <= start:
                lane.pop()
        covering = [lane[-1] if lane and lane[-1].start <= start else None for lane in remaining]
        if not any(covering):
            pieces.append(Piece(text[start:end], ()))
            continue
        for left, right in pairwise(_line_break_chances(text, start, end)):
            cells = (
                Cell(owner, span.label, span.start == left, span.end == right)
                if span
                else Cell(owner, None, False, False)
                for (owner, _), span in zip(lanes, covering, strict=True)
            )
            pieces.append(Piece(text[left:right], tuple(cells)))
    return pieces


def _lanes(spans: Spans) -> list[list[Span]]:
    lanes: list[list[Span]] = [[]]
    for span in sorted(spans):
        lane = next((lane for lane in lanes if not lane or lane[-1].end <= span.start), None)
        if lane is None:
            lanes.append([span])
        else:
            lane.append(span)
    return lanes


def _line_break_chances(text: str, start: int, end: int) -> list[int]:
    """A piece cannot wrap, so a marked stretch is cut after spaces and between ideographs."""
    stretch = text[start:end]
    after_space = {match.end() for match in re.finditer(r"\s+", stretch)}
    between_words = {
        right
        for (_, left_end), (right, _) in pairwise(tokenize(stretch))
        if left_end == right and stretch[right - 1].isalpha() and stretch[right].isalpha()
    }
    return sorted({start, end} | {start + cut for cut in after_space | between_words})
