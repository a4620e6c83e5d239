from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.spans.dataset import Answer, Dataset, Document
from annotation_platform.spans.measures.disputed_words import disputed_words, excerpt
from annotation_platform.spans.span import Span

TEXT = "aa bb cc dd ee ff gg hh ii jj"
span_sets = st.sets(
    st.builds(
        lambda start, width, label: Span(start, start + width, label),
        st.integers(0, 20),
        st.integers(1, 8),
        st.sampled_from("AB"),
    ),
    max_size=4,
).map(lambda spans: tuple(sorted(spans)))


def crowd(marked_by_text):
    dataset = Dataset()
    for text, answers in marked_by_text.items():
        dataset.documents[text] = Document(text, text)
        for annotator, phrases in enumerate(answers):
            spans = [Span(text.index(p), text.index(p) + len(p), "Drug") for p in phrases]
            dataset.answers.append(Answer(text, str(annotator), tuple(spans)))
    return dataset


def test_phrases_are_pooled_and_ranked_by_dissent():
    bud, haze = disputed_words(
        crowd(
            {
                "Amnesia Haze bud": [["Amnesia Haze", "bud"], ["Amnesia Haze"], ["Haze"]],
                "BUD and LSD": [["BUD", "LSD"], ["BUD", "LSD"], ["LSD"]],
                "just bud": [["bud"], ["bud"]],
                "alone": [["alone"]],
            }
        )
    )
    assert (bud.phrase, bud.dissent, bud.times_disputed, bud.times_marked) == ("bud", 2, 2, 3)
    assert bud.places[0].sides == [((), 2), ((("bud", "Drug"),), 1)]
    [place] = haze.places
    assert (place.before, place.words, place.after) == ("", "Amnesia Haze", " bud")
    assert place.sides == [((("Amnesia Haze", "Drug"),), 2), ((("Haze", "Drug"),), 1)]


def test_marking_everything_swallows_no_dispute():
    found = disputed_words(crowd({"hash or weed": [["hash"], ["weed"], ["hash or weed"]]}))
    assert [phrase.phrase for phrase in found] == ["hash", "weed"]


@given(st.lists(span_sets, min_size=2, max_size=4))
def test_every_answer_takes_the_side_of_its_own_marks(answers):
    given_answers = [Answer("d", str(n), spans) for n, spans in enumerate(answers)]
    found = disputed_words(Dataset({"d": Document("d", TEXT)}, given_answers))
    assert bool(found) == (len(set(answers)) > 1)
    for place in (place for phrase in found for place in phrase.places):
        expected = [
            tuple(
                (TEXT[s.start : s.end], s.label)
                for s in spans
                if s.start < place.end and place.start < s.end
            )
            for spans in answers
        ]
        taken = [side.marks for side in place.sides for _ in range(side.annotators)]
        assert sorted(taken) == sorted(expected)


@given(span_sets, st.integers(0, 26), st.integers(0, 9))
def test_an_excerpt_keeps_its_spans_whole(spans, start, margin):
    text, kept = excerpt(TEXT, spans, start, start + 2, margin)
    assert TEXT[start : start + 2] in text
    touching = {TEXT[s.start : s.end] for s in spans if s.start < start + 2 and start < s.end}
    assert (
        touching <= {text[s.start : s.end] for s in kept} <= {TEXT[s.start : s.end] for s in spans}
    )
