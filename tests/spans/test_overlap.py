from itertools import pairwise

from hypothesis import given

from annotation_platform.spans.overlap import flattened, without_overlaps
from annotation_platform.spans.span import Span
from tests.spans.crowds import character_labels, span_sets


def test_a_span_survives_when_what_beat_it_was_itself_dropped():
    long, middle, short = Span(0, 6, "X"), Span(5, 9, "X"), Span(8, 10, "Y")
    assert without_overlaps([short, middle, long]) == (long, short)


@given(span_sets())
def test_a_span_is_dropped_only_for_one_at_least_as_long(spans):
    kept = without_overlaps(spans)
    assert kept == without_overlaps(reversed(spans))
    assert set(kept) <= set(spans)
    assert all(left.end <= right.start for left, right in pairwise(kept))
    for start, end, _ in set(spans) - set(kept):
        assert any(k.start < end and start < k.end and k.end - k.start >= end - start for k in kept)


@given(span_sets())
def test_flattening_gives_each_character_the_label_of_its_longest_span(spans):
    pieces = flattened(spans)
    assert all(left.end <= right.start for left, right in pairwise(pieces))
    assert character_labels(pieces, 12) == character_labels(spans, 12)
