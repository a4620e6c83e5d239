"""Recognising dev and test text, also where it is retyped, cut short or inside a longer text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from annotation_platform.spans.tokens import token_texts

_RUN = 8  # words

_Words = tuple[str, ...]


def find_leaks(texts: Sequence[str], held_out: Iterable[str]) -> list[bool]:
    """For each text: is it a near duplicate of a held-out text, is half of it held out, or does
    it hold half of a held-out text?
    """
    # SciPy is slow to import, and every command imports this module.
    from annotation_platform.spans.cleaning.near_duplicates import near_duplicate_groups

    held_out = list(held_out)
    held_words = [_words(text) for text in held_out]

    @cache
    def owners(length: int) -> dict[int, int]:
        """Each held-out run of this length, with the first text that has it."""
        found: dict[int, int] = {}
        for number, words in enumerate(held_words):
            for run in _runs(words, length):
                found.setdefault(run, number)
        return found

    sizes = Counter(owners(_RUN).values())

    def shares_half(words: _Words) -> bool:
        if len(words) < _RUN:
            return bool(words) and hash(words) in owners(len(words))
        runs, owner = _runs(words, _RUN), owners(_RUN)
        shared = Counter(owner[run] for run in runs if run in owner)
        return 2 * shared.total() >= len(runs) or any(
            2 * count >= sizes[number] for number, count in shared.items()
        )

    firsts = near_duplicate_groups([*held_out, *texts])[len(held_out) :]
    return [
        first < len(held_out) or shares_half(_words(text))
        for text, first in zip(texts, firsts, strict=True)
    ]


def _words(text: str) -> _Words:
    tokens = token_texts(text.casefold())
    return tuple([token for token in tokens if token[0].isalnum()] or tokens)


def _runs(words: _Words, length: int) -> set[int]:
    return {hash(words[start : start + length]) for start in range(len(words) - length + 1)}
