"""Cutting a text into pieces, so that several sets of spans can be drawn under it in lanes."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from annotation_platform.spans.span import Span, Spans
from annotation_platform.spans.tokens import tokenize

# Every lane has a cell under every marked piece, so their product must be bounded.
MOST_LANES_A_SET = 8
MOST_CELLS = 100_000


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


class Alignment(NamedTuple):
    pieces: list[Piece]
    """They join to the text."""
    undrawn: dict[int, int]
    """For each set that has any, the number of its spans for which no lane was left."""


def align(text: str, span_sets: Sequence[Spans]) -> Alignment:
    """Lay sets of spans out in order, each in one lane, or more where its own spans overlap."""
    breaks = _line_break_chances(text) if any(span_sets) else []
    lanes: list[tuple[int, list[Span]]] = []
    cuts, undrawn, is_full = {0, len(text)}, {}, False
    for owner, spans in enumerate(span_sets):
        left = len(spans)
        for lane in [] if is_full else _lanes(spans):
            more = _cuts_for(lane, breaks) - cuts
            if is_full := bool(lanes) and (len(cuts) + len(more)) * (len(lanes) + 1) > MOST_CELLS:
                break
            lanes.append((owner, lane))
            cuts |= more
            left -= len(lane)
        if left:
            undrawn[owner] = left
    return Alignment(_pieces(text, sorted(cuts), lanes), undrawn)


def _lanes(spans: Spans) -> list[list[Span]]:
    lanes: list[list[Span]] = [[]]
    for span in sorted(spans):
        lane = next((lane for lane in lanes if not lane or lane[-1].end <= span.start), None)
        if lane is not None:
            lane.append(span)
        elif len(lanes) < MOST_LANES_A_SET:
            lanes.append([span])
    return lanes


def _cuts_for(lane: Sequence[Span], breaks: Sequence[int]) -> set[int]:
    """A piece cannot wrap, so a marked stretch is also cut wherever a line may break."""
    cuts: set[int] = set()
    for start, end, _ in lane:
        cuts.update((start, end), breaks[bisect_right(breaks, start) : bisect_left(breaks, end)])
    return cuts


def _pieces(text: str, cuts: Sequence[int], lanes: list[tuple[int, list[Span]]]) -> list[Piece]:
    remaining = [lane[::-1] for _, lane in lanes]
    blanks = [Cell(owner, None, False, False) for owner, _ in lanes]
    pieces = []
    for start, end in pairwise(cuts):
        cells = blanks.copy()
        for number, lane in enumerate(remaining):
            if lane and (span := lane[-1]).start <= start:
                owner = lanes[number][0]
                cells[number] = Cell(owner, span.label, span.start == start, span.end == end)
                if span.end == end:
                    lane.pop()
        pieces.append(Piece(text[start:end], () if cells == blanks else tuple(cells)))
    return pieces


def _line_break_chances(text: str) -> list[int]:
    """After spaces, and between ideographs."""
    after_space = {match.end() for match in re.finditer(r"\s+", text)}
    if text.isascii():
        return sorted(after_space)
    between_words = {
        right
        for (_, left_end), (right, _) in pairwise(tokenize(text))
        if left_end == right and text[right - 1].isalpha() and text[right].isalpha()
    }
    return sorted(after_space | between_words)
