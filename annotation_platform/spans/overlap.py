"""One label a character, for the measures and formats that need it. The longer span wins."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise

from annotation_platform.spans.span import Span, Spans


def without_overlaps(spans: Iterable[Span]) -> Spans:
    """The spans in order, less each one that overlaps a longer one that is kept.

    Of two that are equally long, the earlier wins, then the label that sorts first.
    """
    ordered = sorted(spans)
    if all(left.end <= right.start for left, right in pairwise(ordered)):
        return tuple(ordered)
    kept: list[Span] = []
    for span in sorted(ordered, key=lambda span: span.start - span.end):
        place = bisect_left(kept, span)
        clear_before = place == 0 or kept[place - 1].end <= span.start
        clear_after = place == len(kept) or span.end <= kept[place].start
        if clear_before and clear_after:
            kept.insert(place, span)
    return tuple(kept)
