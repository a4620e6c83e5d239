from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.spans.reviewing.alignment import MOST_CELLS, MOST_LANES_A_SET, align
from annotation_platform.spans.span import Span

TEXT = "Pure  MDMA\r\n大麻です 💊 x"
EDGES = st.lists(st.integers(0, len(TEXT)), min_size=2, max_size=2, unique=True).map(sorted)
SPANS = st.sets(st.builds(lambda edges, label: Span(*edges, label), EDGES, st.sampled_from("AB")))


@given(st.lists(SPANS, max_size=3))
def test_the_text_and_every_span_can_be_read_back(span_sets):
    pieces, undrawn = align(TEXT, [tuple(spans) for spans in span_sets])
    assert "".join(piece.text for piece in pieces) == TEXT
    found, starts, position = [set() for _ in span_sets], {}, 0
    for piece in pieces:
        for lane, cell in enumerate(piece.cells):
            if cell.begins:
                starts[lane] = position
            if cell.ends:
                found[cell.owner].add(Span(starts[lane], position + len(piece.text), cell.label))
        position += len(piece.text)
    assert all(drawn <= given for drawn, given in zip(found, span_sets, strict=True))
    missing = [len(given - drawn) for drawn, given in zip(found, span_sets, strict=True)]
    assert undrawn == {owner: count for owner, count in enumerate(missing) if count}
    assert all(len(span_sets[owner]) > MOST_LANES_A_SET for owner in undrawn)


def test_the_cells_are_bounded_and_what_is_left_out_is_counted():
    text = "word " * 5000
    nested = tuple(Span(start, len(text) - start, "A") for start in range(5000))
    assert align(text, [nested]).undrawn == {0: 5000 - MOST_LANES_A_SET}
    pieces, undrawn = align(text, [nested[:1]] * 3000)
    assert sum(len(piece.cells) for piece in pieces) <= MOST_CELLS
    assert list(undrawn) == list(range(len(pieces[0].cells), 3000))
