from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.spans.measures.statistics import Tally, measure_document
from annotation_platform.spans.span import Span


def tallied(*documents):
    tally = Tally()
    for text, spans in documents:
        tally.add(measure_document(text, spans))
    return tally.as_json()


def test_counts_worked_out_by_hand():
    found = tallied(
        ("LSD, lsd or LSD", [Span(0, 3, "Drug"), Span(5, 8, "Drug"), Span(12, 15, "Drug")]),
        ("1\n g", [Span(0, 4, "Dose")]),
        ("Nothing", []),
    )
    counts = ("documents", "documents_without_spans", "tokens", "spans", "distinct_spans")
    assert [found[name] for name in counts] == [3, 1, 8, 4, 3]
    assert found["distinct_spans_ignoring_case"] == 2
    assert [(row["label"], row["spans"]) for row in found["labels"]] == [("Drug", 3), ("Dose", 1)]
    assert [(row["text"], row["count"]) for row in found["commonest"]] == [("LSD", 3), ("1 g", 1)]
    assert (found["span_tokens"]["mean"], found["document_tokens"]["median"]) == (1.25, 2)


@given(st.lists(st.integers(0, 300), max_size=120))
def test_each_length_lies_in_the_bin_that_counts_it(lengths):
    bins = tallied(*(("a " * length, []) for length in lengths))["document_tokens"]["histogram"]
    assert sum(row["count"] for row in bins) == len(lengths)
    for row in bins:
        assert row["count"] == sum(row["from"] <= length <= row["to"] for length in lengths)
