"""Finding the terms of a list in texts."""

import unicodedata
from collections.abc import Mapping

from annotation_platform.spans.span import Span, Spans
from annotation_platform.spans.tokens import token_texts, tokenize

TermKey = tuple[str, ...]


def term_key(term: str, *, match_case: bool = False) -> TermKey:
    """Terms with the same key match the same places."""
    return tuple(_folded(token, match_case) for token in token_texts(term))


class TermMatcher:
    """Matches whole tokens, however they are spaced. From the left, the longest term wins."""

    def __init__(self, labels: Mapping[str, str], *, match_case: bool = False) -> None:
        """`labels` gives each term's label."""
        self._match_case = match_case
        self._labels = {term_key(term, match_case=match_case): labels[term] for term in labels}
        self._beginnings = {key[:n] for key in self._labels for n in range(1, len(key) + 1)}

    def find(self, text: str) -> Spans:
        """In order, and never overlapping."""
        tokens = tokenize(text)
        words = tuple(_folded(text[start:end], self._match_case) for start, end in tokens)
        spans, first = [], 0
        while first < len(words):
            if key := self._longest_at(words, first):
                last = first + len(key) - 1
                spans.append(Span(tokens[first][0], tokens[last][1], self._labels[key]))
            first += len(key) or 1
        return tuple(spans)

    def _longest_at(self, words: TermKey, first: int) -> TermKey:
        longest: TermKey = ()
        for stop in range(first + 1, len(words) + 1):
            if (key := words[first:stop]) not in self._beginnings:
                break
            if key in self._labels:
                longest = key
        return longest


def _folded(token: str, match_case: bool) -> str:
    """Without what keyboards vary: composed accents, full-width forms, curly apostrophes."""
    if not token.isascii():
        token = unicodedata.normalize("NFKC", token).replace("\u2019", "'")
    return token if match_case else token.casefold()
