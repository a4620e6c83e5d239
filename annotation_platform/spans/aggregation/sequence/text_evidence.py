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


class TextEvidence:
    """It learns from the model's own beliefs, but judges each document by the others alone."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        words, candidates = problem.words, problem.candidates
        first = candidates.first[candidates.is_marked]
        last = candidates.last[candidates.is_marked]
        self._first, self._last = first, last
        # An answer that nobody checks cannot teach which marks are false.
        is_checked = (problem.answers.count > 1) | problem.is_known
        self._is_checked = is_checked[candidates.document[candidates.is_marked]]
        place = (words.start - words.text_start[words.document]).clip(0)
        tenth = 10 * place // (words.text_length[words.document] + 1)

        def kind(keys: Numbers) -> _Kind:
            return _Kind(keys, words.document)

        self._word, self._context = kind(words.word), kind(words.shape_in_context())
        pair = numbered(np.roll(words.word, 1), words.word)
        self._others = [kind(words.shape), self._context, kind(pair), kind(tenth)]
        depth = np.bincount(first, None, len(words)) - np.bincount(last + 1, None, len(words))
        self._marked = np.flatnonzero(np.cumsum(depth))  # the tokens under any mark
        self._among_marked = np.searchsorted(self._marked, [first, last])

    def log_odds(self, chance: Floats, noticed: Floats) -> Floats:
        """For each candidate that was marked: how much likelier its text makes it than the rest.

        `noticed` is, by document, the chance that a span there was seen at all.
        """
        marked = self._problem.candidates.is_marked
        result = np.zeros(len(chance))
        if marked.any():
            features = np.stack(self._features(chance, noticed))
            features -= features.mean(axis=1, keepdims=True)
            base = logit(float(chance[marked].mean()))
            fitted = ridge_logistic(features, chance[marked], self._is_checked, base, _PENALTY)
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
        first, last = self._first, self._last
        opens = sums(candidates.first, chance, len(words))
        closes = sums(candidates.last, chance, len(words))
        inside = np.clip(np.cumsum(opens - closes) + closes, 0, 1)
        by_word = self._word.log_odds(inside, noticed)
        of_marked = [
            by_word[self._marked],
            *(kind.log_odds(inside, noticed, self._marked) for kind in self._others),
            self._word.log_odds_in_document(inside, self._marked),
        ]
        features = [
            *(_mean(values, *self._among_marked) for values in of_marked),
            by_word[first - 1],
            by_word[last + 1],
            _mean(by_word, (first - _WINDOW).clip(0), first - 1),
            _mean(by_word, last + 1, (last + _WINDOW).clip(max=len(words) - 1)),
            logit(self._pattern_rate(chance, noticed))[candidates.is_marked],
            np.log(last + 1 - first),
        ]
        for edges, at, outward in ((opens, first, -1), (closes, last, 1)):
            features += [
                self._word.log_odds(edges, noticed, at),
                self._context.log_odds(edges, noticed, at),
                self._word.log_odds(np.roll(edges, outward), noticed, at + outward),
            ]
        return features


class _Kind:
    """A way to sort tokens into kinds. A group is the tokens of one kind in one document."""

    def __init__(self, keys: Numbers, document: Numbers) -> None:
        self._group = numbered(keys, document)
        self._size = np.bincount(self._group)
        member = np.zeros(len(self._size), np.int64)
        member[self._group] = np.arange(len(keys))
        self._key, self._document = keys[member], document[member]

    def log_odds(self, hits: Floats, noticed: Floats, at: Numbers | None = None) -> Floats:
        """For all tokens, or those `at`: the rate of hits among their kind in other documents."""
        groups = slice(None) if at is None else self._group[at]

        def elsewhere(values: Floats) -> Floats:
            return np.asarray(sums(self._key, values)[self._key[groups]] - values[groups])

        found, seen = sums(self._group, hits), self._size * noticed[self._document]
        imagined = _PRIOR_TOKENS * overall_rate(found, seen)
        odds = logit((elsewhere(found) + imagined) / (elsewhere(seen) + _PRIOR_TOKENS))
        return odds[self._group] if at is None else odds

    def log_odds_in_document(self, hits: Floats, at: Numbers) -> Floats:
        """The same among the other tokens of its own document."""
        here = self._group[at]
        imagined = _PRIOR_TOKENS * (hits.mean() + 1e-3)
        found = sums(self._group, hits)[here] - hits[at]
        return logit((found + imagined) / (self._size[here] - 1 + _PRIOR_TOKENS))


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
