"""Spans as BIO tags. Tag 0 is O; label n begins with tag 2n + 1 and goes on with 2n + 2."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from annotation_platform.spans.learning.examples import Example
from annotation_platform.spans.overlap import without_overlaps
from annotation_platform.spans.span import Span

Tokens = Sequence[tuple[int, int]]
OUTSIDE = 0


class Tagged(NamedTuple):
    tags: list[int]
    weights: list[float]
    misfits: int  # spans that overlap a longer one, or whose edge is no token's edge


def tag_count(labels: Sequence[str]) -> int:
    return 2 * len(labels) + 1


def tag(example: Example, tokens: Tokens, labels: Sequence[str]) -> Tagged:
    """Tag the tokens. A span takes every token that it touches, unless an earlier span has it."""
    tags, weights = [OUTSIDE] * len(tokens), [example.confidence] * len(tokens)
    fitting = taken = 0
    for span in without_overlaps(example.spans):
        first = max(taken, bisect_right(tokens, span.start, key=lambda token: token[1]))
        stop = bisect_left(tokens, span.end, key=lambda token: token[0])
        if first >= stop:
            continue
        begin, length = 2 * labels.index(span.label) + 1, stop - first
        tags[first:stop] = [begin] + [begin + 1] * (length - 1)
        weights[first:stop] = [example.span_confidences.get(span, example.confidence)] * length
        fitting += (tokens[first][0], tokens[stop - 1][1]) == span[:2]
        taken = stop
    return Tagged(tags, weights, len(example.spans) - fitting)


def tagged_spans(
    tags: Sequence[int], tokens: Tokens, labels: Sequence[str]
) -> Iterator[tuple[Span, range]]:
    """Each span with its tokens. As in CoNLL, an inner tag that continues nothing begins."""
    first = 0
    while first < len(tags):
        stop = first + 1
        if tags[first] != OUTSIDE:
            label = (tags[first] - 1) // 2
            while stop < len(tags) and tags[stop] == 2 * label + 2:
                stop += 1
            yield Span(tokens[first][0], tokens[stop - 1][1], labels[label]), range(first, stop)
        first = stop
