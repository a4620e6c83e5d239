"""What the text says: which words lie in spans, open and close them, and what is usually one."""

import numpy as np

from annotation_platform.spans.aggregation.sequence.estimates import (
    Floats,
    Numbers,
    logit,
    numbered,
    overall_rate,
    ridge_logistic,
    sums,
)
from annotation_platform.spans.aggregation.sequence.problem import Problem

_PRIOR_TOKENS = 3
_PENALTY = 10
_WINDOW = 8  # tokens on either side
_MOST_SALIENT = 0.95


class TextModel:
    """It learns from the model's own beliefs, but judges each document by the others alone."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        words, candidates = problem.words, problem.candidates
        first = candidates.first[candidates.is_marked]
        last = candidates.last[candidates.is_marked]
        self._first, self._last = first, last
        place = (words.start - words.text_start[words.document]).clip(0)
        tenth = 10 * place // (words.text_length[words.document] + 1)

        def kind(keys: Numbers) -> _Kind:
            return _Kind(keys, words.document)

        self._word, self._shape = kind(words.word), kind(words.shape)
        self._context = kind(words.shape_in_context())
        self._others = [kind(numbered(np.roll(words.word, 1), words.word)), kind(tenth)]

    def log_odds(self, chance: Floats, noticed: Floats) -> Floats:
        """For each candidate that was marked: how much likelier its text makes it than the rest.

        `noticed` is, by document, the chance that a span there was seen at all.
        """
        marked = self._problem.candidates.is_marked
        result = np.zeros(len(chance))
        if marked.any():
            features = np.stack(self._features(chance, noticed))
            features -= features.mean(axis=1, keepdims=True)
            base, ones = logit(float(chance[marked].mean())), np.ones(len(self._first))
            fitted = ridge_logistic(features, chance[marked], ones, base, _PENALTY)
            result[marked] = fitted @ features
        return result

    def salience(self, chance: Floats, noticed: Floats) -> Floats:
        """How often the same words are a span elsewhere; failing that, the same pattern."""
        candidates = self._problem.candidates
        seen = noticed[candidates.document]
        rate = _elsewhere(
            candidates.phrase,
            candidates.phrase_count,
            chance,
            seen,
            self._pattern_rate(chance, noticed),
            1,
        )
        return np.minimum(rate, _MOST_SALIENT)

    def _pattern_rate(self, chance: Floats, noticed: Floats) -> Floats:
        candidates = self._problem.candidates
        seen = noticed[candidates.document]
        return _elsewhere(candidates.pattern, candidates.pattern_count, chance, seen, 0.02, 2)

    def _features(self, chance: Floats, noticed: Floats) -> list[Floats]:
        words, candidates = self._problem.words, self._problem.candidates
        first, last, seen = self._first, self._last, noticed[words.document]
        opens = sums(candidates.first, chance, len(words))
        closes = sums(candidates.last, chance, len(words))
        inside = np.clip(np.cumsum(opens - closes) + closes, 0, 1)
        by_word = self._word.log_odds(inside, seen)
        features = [
            _mean(by_word, first, last),
            *(
                _mean(kind.log_odds(inside, seen), first, last)
                for kind in (self._shape, self._context, *self._others)
            ),
            _mean(self._word.log_odds_in_document(inside), first, last),
            by_word[first - 1],
            by_word[last + 1],
            _mean(by_word, (first - _WINDOW).clip(0), first - 1),
            _mean(by_word, last + 1, (last + _WINDOW).clip(max=len(words) - 1)),
            logit(self._pattern_rate(chance, noticed))[candidates.is_marked],
        ]
        for edges, at, outward in ((opens, first, -1), (closes, last, 1)):
            features += [
                self._word.log_odds(edges, seen, at),
                self._context.log_odds(edges, seen, at),
                self._word.log_odds(np.roll(edges, outward), seen, at + outward),
            ]
        return features


class _Kind:
    """A way to sort tokens into kinds."""

    def __init__(self, keys: Numbers, document: Numbers) -> None:
        self._key, self._in_document = keys, numbered(keys, document)

    def log_odds(self, hits: Floats, seen: Floats, at: Numbers | slice = slice(None)) -> Floats:
        """The rate of hits among tokens of the same kind in other documents."""
        key, here = self._key[at], self._in_document[at]

        def elsewhere(values: Floats) -> Floats:
            return sums(self._key, values)[key] - sums(self._in_document, values)[here]

        imagined = _PRIOR_TOKENS * overall_rate(hits, seen)
        return logit((elsewhere(hits) + imagined) / (elsewhere(seen) + _PRIOR_TOKENS))

    def log_odds_in_document(self, hits: Floats) -> Floats:
        """The same among the other tokens of its own document."""
        here = self._in_document
        imagined = _PRIOR_TOKENS * (hits.mean() + 1e-3)
        others = np.bincount(here)[here] - 1
        return logit((sums(here, hits)[here] - hits + imagined) / (others + _PRIOR_TOKENS))


def _mean(values: Floats, first: Numbers, last: Numbers) -> Floats:
    before = np.concatenate([[0], np.cumsum(values)])
    return np.asarray((before[last + 1] - before[first]) / (last + 1 - first))


def _elsewhere(
    keys: Numbers,
    occurrences: Numbers,
    chance: Floats,
    seen: Floats,
    prior: Floats | float,
    strength: float,
) -> Floats:
    """The rate of spans among a key's other occurrences, of which only some are candidates."""
    unproposed = occurrences - np.bincount(keys)[keys]
    others = sums(keys, seen)[keys] - seen + unproposed * seen.mean()
    return np.asarray((sums(keys, chance)[keys] - chance + strength * prior) / (others + strength))
