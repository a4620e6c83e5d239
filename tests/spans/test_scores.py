import pytest
from hypothesis import given

from annotation_platform.spans.dataset import Document
from annotation_platform.spans.measures.scores import Counts, character_f1, score, span_f1
from annotation_platform.spans.span import Span
from tests.spans.crowds import character_labels, span_sets

DOCUMENTS = {key: Document(key, "x" * 12) for key in "abc"}


def test_only_the_documents_of_the_reference_count():
    reference = {"a": [Span(0, 4, "X"), Span(6, 8, "Y")], "b": [Span(0, 3, "X")]}
    predicted = {"a": [Span(0, 4, "X"), Span(5, 8, "Y")], "c": [Span(0, 9, "Z")]}
    scores = score(DOCUMENTS, reference, predicted)
    assert (scores.span, scores.character) == (Counts(1, 1, 2), Counts(6, 1, 3))
    assert (scores.span.precision, scores.span.recall, scores.span.f1) == (1 / 2, 1 / 3, 0.4)
    assert scores.labels == {
        "X": {"span": Counts(1, 0, 1), "character": Counts(4, 0, 3)},
        "Y": {"span": Counts(0, 1, 1), "character": Counts(2, 1, 0)},
    }
    assert scores.missing == ("b",)


def test_an_undefined_score_is_none():
    nothing_found = score(DOCUMENTS, {"a": [Span(0, 1, "X")]}, {}).span
    assert (nothing_found.precision, nothing_found.recall, nothing_found.f1) == (None, 0, 0)
    assert score(DOCUMENTS, {"a": []}, {"a": []}).span.f1 is None


def test_f1_of_two_sets():
    assert span_f1([], []) == character_f1([], []) == 1
    assert span_f1([Span(0, 1, "X")], []) == character_f1([], [Span(0, 1, "X")]) == 0
    assert span_f1([Span(0, 1, "X")], [Span(0, 1, "X"), Span(2, 3, "X")]) == 2 / 3


@given(span_sets(), span_sets())
def test_character_f1_matches_counting_one_by_one(a, b):
    one, other = character_labels(a, 12), character_labels(b, 12)
    same = sum(x == y for x, y in zip(one, other, strict=True) if x)
    marked = sum(map(bool, one + other))
    assert character_f1(a, b) == pytest.approx(2 * same / marked if marked else 1)
