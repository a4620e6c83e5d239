"""From the tags that another's model gives its word pieces to spans of whole tokens."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from annotation_platform.spans.span import Confidences, Span
from annotation_platform.spans.tokens import tokenize

_TAG = re.compile(r"(?:([BIESLU])[-_])?(.*)", re.DOTALL)


class Piece(NamedTuple):
    start: int
    end: int
    tag: str
    chance: float = 1.0  # that the model gives this tag


def label_of(tag: str) -> str:
    """Empty for the tag that means "outside"."""
    return _split(tag)[1]


def spans_from_pieces(text: str, pieces: Sequence[Piece]) -> Confidences:
    """A token takes the tag of its first piece. Tags are BIO, BIOES, BILOU or bare labels.

    A span is as sure as the least sure of its tokens.
    """
    ends = [piece.end for piece in pieces]
    spans: dict[Span, float] = {}
    open_label, last_place = "", -1
    for start, end in tokenize(text):
        place = bisect_right(ends, start)
        if place == len(pieces) or pieces[place].start >= end:
            continue  # the model's tokenizer dropped it
        position, label = _split(pieces[place].tag)
        goes_on = place == last_place or (label == open_label and position not in {"B", "S", "U"})
        if label and goes_on:
            begun, chance = spans.popitem()
            spans[begun._replace(end=end)] = min(chance, pieces[place].chance)
        elif label:
            spans[Span(start, end, label)] = pieces[place].chance
        open_label, last_place = "" if position in {"E", "L", "S", "U"} else label, place
    return spans


def _split(tag: str) -> tuple[str, str]:
    parts = _TAG.fullmatch(tag)
    assert parts
    return parts[1] or "", "" if parts[2] in ("O", "0") else parts[2]
