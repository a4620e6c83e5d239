from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.spans.machines.tagged_pieces import Piece, spans_from_pieces
from annotation_platform.spans.span import Span
from annotation_platform.spans.verifying.candidates import (
    MOST_CANDIDATES,
    ask_about,
    check_chosen,
    nearest_candidates,
    with_alternatives,
)

TEXT = "The University of Rome, Italy pays a b c d e f g h"


def at(phrase, label="X"):
    return Span(TEXT.index(phrase), TEXT.index(phrase) + len(phrase), label)


def asked(*answers, **options):
    clusters = ask_about(TEXT, answers, **options).clusters
    return [[TEXT[start:end] for start, end in cluster] for cluster in clusters]


def test_a_cluster_gains_its_largest_span_and_every_run_of_its_words():
    assert asked([at("of Rome")], [at("Rome, Italy"), at("pays")]) == [
        ["of Rome, Italy", "of Rome", "of", "Rome, Italy", "Rome", "Italy"],
        ["pays"],
    ]


def test_a_long_cluster_is_cut_at_the_machines_edges_only():
    assert asked([at("a b c d e")], [at("d e f g h")]) == [
        ["a b c d e f g h", "a b c d e", "d e f g h", "d e"]
    ]


def test_another_label_or_a_silence_is_a_dispute_and_a_lone_machine_settles_nothing():
    one, other = [at("The"), at("Rome"), at("pays")], [at("Rome"), at("pays", "Y")]
    assert asked(one, other, only_disputed=True) == [["The"], ["pays"]]
    assert ask_about(TEXT, [one, other], only_disputed=True).settled == (at("Rome"),)
    assert len(asked(one, only_disputed=True)) == 3


spans = st.builds(
    lambda start, length, label: Span(start, start + length, label),
    st.integers(0, len(TEXT) - 15),
    st.integers(1, 15),
    st.sampled_from("XY"),
)


@given(st.lists(st.lists(spans, max_size=3), min_size=1, max_size=3), st.booleans())
def test_every_span_is_asked_or_settled_and_clusters_stay_apart(answers, only_disputed):
    clusters, settled = ask_about(TEXT, answers, only_disputed=only_disputed)
    offered = {candidate for cluster in clusters for candidate in cluster}
    for answer in answers:
        assert all((span[:2] in offered) != (span in settled) for span in answer)
        check_chosen(nearest_candidates(answer, clusters), clusters)
    reach = 0
    for largest, *others in clusters:
        assert reach <= largest.start
        assert all(largest.start <= start < end <= largest.end for start, end in others)
        assert len(others) < MOST_CANDIDATES
        reach = largest.end


def test_valid_spans_that_overlap_fold_into_the_most_confident():
    whole, part, other = at("University of Rome"), at("Rome"), at("pays")
    valid = {whole, part, at("Italy")}
    assert with_alternatives({whole: 0.6, part: 0.8, other: 1}, valid) == {
        part: (whole,),
        other: (),
    }
    assert with_alternatives({whole: 0.6}, valid) == {whole: (part,)}


def test_tags_of_word_pieces_become_spans_of_whole_tokens():
    text = "Anna Bob Lee in NewYork x y"
    pieces = [(0, 2, "B-P"), (2, 4, "B-L"), (5, 8, "B-P"), (9, 12, "I-P"), (13, 15, "O")]
    pieces += [(16, 19, "I-L"), (19, 23, "O"), (24, 25, "E-L"), (26, 27, "L")]
    found = spans_from_pieces(text, [Piece(*piece) for piece in pieces])
    assert [(text[start:end], label) for start, end, label in found] == [
        ("Anna", "P"),
        ("Bob Lee", "P"),
        ("NewYork x", "L"),
        ("y", "L"),
    ]


def test_a_span_of_word_pieces_is_as_sure_as_its_least_sure_token():
    pieces = [(0, 2, "B-P", 0.9), (2, 3, "O", 0.1), (4, 7, "I-P", 0.6), (8, 10, "B-P", 0.7)]
    found = spans_from_pieces("Bob Lee Al", [Piece(*piece) for piece in pieces])
    assert found == {(0, 7, "P"): 0.6, (8, 10, "P"): 0.7}
