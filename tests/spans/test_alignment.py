from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.spans.alignment import align
from annotation_platform.spans.span import Span

TEXT = "Pure  MDMA\r\n大麻です 💊 x"
EDGES = st.lists(st.integers(0, len(TEXT)), min_size=2, max_size=2, unique=True).map(sorted)
SPANS = st.sets(st.builds(lambda edges, label: Span(*edges, label), EDGES, st.sampled_from("AB")))


@given(st.lists(SPANS, max_size=3))
def test_the_text_and_every_span_can_be_read_back(span_sets):
    pieces = align(TEXT, [tuple(spans) for spans in span_sets])
    assert "".join(piece.text for piece in pieces) == TEXT
    found, starts, position = [set() for _ in span_sets], {}, 0
    for piece in pieces:
        for lane, cell in enumerate(piece.cells):
            if cell.begins:
                starts[lane] = position
            if cell.ends:
                found[cell.owner].add(Span(starts[lane], position + len(piece.text), cell.label))
        position += len(piece.text)
    assert found == span_sets
