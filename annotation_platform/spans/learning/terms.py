"""Text labelled from a term list: the distant supervision of Bogensperger 2021, section 3.4.1."""

from collections.abc import Iterable, Mapping

from annotation_platform.spans.dataset import Document
from annotation_platform.spans.learning.examples import Example
from annotation_platform.spans.overlap import without_overlaps
from annotation_platform.spans.span import Span
from annotation_platform.spans.tokens import tokenize


def label_by_terms(documents: Iterable[Document], terms: Mapping[str, str]) -> list[Example]:
    """Whole tokens in any letter case; the longer term wins. Texts without a term are left out."""
    labels = {_words(term, tokenize(term)): label for term, label in terms.items()}
    lengths = {len(words) for words in labels if words}
    examples = []
    for document in documents:
        tokens = tokenize(document.text)
        words = _words(document.text, tokens)
        found = [
            Span(tokens[first][0], tokens[first + length - 1][1], label)
            for length in lengths
            for first in range(len(words) - length + 1)
            if (label := labels.get(words[first : first + length]))
        ]
        if found:
            examples.append(Example(document, without_overlaps(found)))
    return examples


def _words(text: str, tokens: Iterable[tuple[int, int]]) -> tuple[str, ...]:
    return tuple(text[start:end].casefold() for start, end in tokens)
