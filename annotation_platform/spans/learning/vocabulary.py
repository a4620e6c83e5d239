"""How near another corpus is to ours, to choose one to adapt on (Bogensperger 2021, table 4.4)."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from annotation_platform.spans.learning.examples import Example
from annotation_platform.spans.tokens import token_texts


class Overlap(NamedTuple):
    words: int  # distinct ones in the other corpus
    shared: float | None  # words in both, as a share of the words in either
    span_words: float | None  # the share of the words inside our spans that the other has


def vocabulary_overlap(ours: Sequence[Example], other: Iterable[str]) -> Overlap:
    own, theirs = _words(each.document.text for each in ours), _words(other)
    marked = _words(each.document.text[start:end] for each in ours for start, end, _ in each.spans)
    return Overlap(
        len(theirs),
        len(own & theirs) / len(own | theirs) if own or theirs else None,
        len(marked & theirs) / len(marked) if marked else None,
    )


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in token_texts(text.casefold()) if word[0].isalnum()}
