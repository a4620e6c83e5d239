"""The stretches of text that may be spans: all that were marked, and those like them."""

import numpy as np

from annotation_platform.spans.aggregation.sequence.estimates import (
    Flags,
    Integers,
    Numbers,
    numbered,
    rate_of_others,
    sums,
)
from annotation_platform.spans.aggregation.sequence.marks import Answers, Marks
from annotation_platform.spans.aggregation.sequence.words import Words

LONGEST_PROPOSAL = 3  # in tokens
PROPOSED_FROM = 0.15  # the share of answers that marked its words or its pattern elsewhere
_UNMARKED_AT_FIRST = 3  # imagined answers, so that one stray mark proposes nothing


class Candidates:
    """In the order of the text. `of_mark` and `of_known` say which candidate each span is."""

    def __init__(self, words: Words, answers: Answers, known: Marks) -> None:
        marks, width = answers.marks, int(words.end[-1])
        marked, expected = marks.start * width + marks.end, known.start * width + known.end
        short = _ShortRuns(words)
        first, last = short.often_marked(answers, known)
        extents = np.unique(
            np.concatenate([marked, expected, words.start[first] * width + words.end[last]])
        )
        self.extent = extents  # start and end in one number
        self.start, self.end = np.divmod(extents, width)
        self.length = self.end - self.start
        self.first, self.last = _tokens(words, self.start, self.end)
        self.document = words.document[self.first]
        self.of_mark = np.searchsorted(extents, marked)
        self.of_known = np.searchsorted(extents, expected)
        self.is_marked = np.bincount(self.of_mark, minlength=len(extents)) > 0
        phrase, pattern = words.phrase(self.first, self.last), words.pattern(self.first, self.last)
        self.phrase, self.pattern = numbered(phrase), numbered(pattern)
        # How often the same words, and the same pattern, occur: as candidates or not.
        self.phrase_count = _occurrences(phrase, self.phrase, short.phrase)
        self.pattern_count = _occurrences(pattern, self.pattern, short.pattern)

    def __len__(self) -> int:
        return len(self.start)


class _ShortRuns:
    """Every run of a few tokens within a line."""

    def __init__(self, words: Words) -> None:
        line, places = np.cumsum(words.is_break), np.flatnonzero(~words.is_break)
        first = np.repeat(places, LONGEST_PROPOSAL)
        last = np.minimum(first + np.tile(np.arange(LONGEST_PROPOSAL), len(places)), len(words) - 1)
        within = line[first] == line[last]
        self._words, self._first, self._last = words, first[within], last[within]
        self.phrase = words.phrase(self._first, self._last)
        self.pattern = words.pattern(self._first, self._last)

    def often_marked(self, answers: Answers, known: Marks) -> tuple[Integers, Integers]:
        words = self._words
        readers = answers.count + np.bincount(known.document_of_owner, minlength=len(answers.count))
        first, last = _tokens(
            words,
            np.concatenate([answers.marks.start, known.start]),
            np.concatenate([answers.marks.end, known.end]),
        )
        marked, chosen = np.sort(first * len(words) + last), np.zeros(len(self._first), bool)
        for keys, key_of in ((self.phrase, words.phrase), (self.pattern, words.pattern)):
            alike = np.flatnonzero(_among(keys, np.unique(key_of(first, last))))
            hits = _times_in(marked, self._first[alike] * len(words) + self._last[alike])
            chances = readers[words.document[self._first[alike]]]
            rate = rate_of_others(numbered(keys[alike]), hits, chances, 0, _UNMARKED_AT_FIRST)
            chosen[alike[rate > PROPOSED_FROM]] = True
        return self._first[chosen], self._last[chosen]


def _tokens(words: Words, start: Numbers, end: Numbers) -> tuple[Integers, Integers]:
    """The first and the last token that each stretch touches."""
    first = np.searchsorted(words.end, start, "right")
    return first, np.maximum(np.searchsorted(words.start, end) - 1, first)


def _among(keys: Numbers, ordered: Numbers) -> Flags:
    if not len(ordered):
        return np.zeros(len(keys), bool)
    return np.asarray(ordered[np.searchsorted(ordered[:-1], keys)] == keys)


def _times_in(ordered: Numbers, keys: Numbers) -> Integers:
    return np.searchsorted(ordered, keys, "right") - np.searchsorted(ordered, keys)


def _occurrences(hashes: Numbers, kinds: Integers, of_short_runs: Numbers) -> Numbers:
    as_candidates = sums(kinds, np.ones(len(kinds)))[kinds]
    return np.asarray(np.maximum(_times_in(np.sort(of_short_runs), hashes), as_candidates))
