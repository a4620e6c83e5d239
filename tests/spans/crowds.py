"""Small data sets for the tests of measures, and the plainest reading of "a label a character"."""

from functools import cache

from hypothesis import strategies as st

from annotation_platform.spans.dataset import Answer, Dataset, Document
from annotation_platform.spans.span import Span


def crowd(text, **answers):
    """One document, with each annotator's spans as (start, end, label)."""
    return Dataset(
        {"d": Document("d", text)},
        [Answer("d", name, tuple(Span(*span) for span in own)) for name, own in answers.items()],
    )


@cache
def span_sets(length=12):
    """Spans crowd into few places, so that they often match, touch and overlap."""
    if not length:
        return st.just(())
    span = st.builds(
        lambda start, size, label: Span(start, min(start + size, length), label),
        st.integers(0, length - 1),
        st.integers(1, 6),
        st.sampled_from("XY"),
    )
    return st.sets(span, max_size=5).map(lambda spans: tuple(sorted(spans)))


@st.composite
def datasets(draw):
    dataset = Dataset()
    for number, text in enumerate(draw(st.lists(st.text("ab .é語", max_size=12), max_size=4))):
        key = f"d{number}"
        dataset.documents[key] = Document(key, text)
        pool = draw(span_sets(len(text)))
        for name in draw(st.lists(st.sampled_from("pqrs"), min_size=1, max_size=5)):
            copied = {span for span in pool if draw(st.booleans())}
            spans = tuple(sorted(copied | set(draw(span_sets(len(text)))[:2])))
            dataset.answers.append(Answer(key, name, spans, rejected=draw(st.integers(0, 9)) == 9))
    return dataset


def owners(spans, length):
    """For each character, the longest span that covers it, or None."""
    ranked = sorted(spans, key=lambda span: (span.start - span.end, span))
    return [next((s for s in ranked if s.start <= at < s.end), None) for at in range(length)]


def character_labels(spans, length):
    return [span and span.label for span in owners(spans, length)]
