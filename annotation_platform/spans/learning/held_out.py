"""Recognising dev and test text, also where it is retyped, cut short or inside a longer text."""

from collections import Counter
from collections.abc import Iterable

from annotation_platform.spans.tokens import token_texts

_RUN = 8  # words; a shorter text is one run


class HeldOut:
    def __init__(self, texts: Iterable[str]) -> None:
        self._owner: dict[int, int] = {}
        for number, text in enumerate(texts):
            for run in _runs(text):
                self._owner.setdefault(run, number)
        self._sizes = Counter(self._owner.values())

    def leaks_in(self, text: str) -> bool:
        """Whether half of this text is held out, or it holds half of a held-out text."""
        runs = _runs(text)
        shared = Counter(self._owner[run] for run in runs if run in self._owner)
        return 2 * shared.total() >= len(runs) or any(
            2 * count >= self._sizes[number] for number, count in shared.items()
        )


def _runs(text: str) -> set[int]:
    tokens = token_texts(text.casefold())
    words = tuple([token for token in tokens if token[0].isalnum()] or tokens)
    return {hash(words[start : start + _RUN]) for start in range(max(1, len(words) - _RUN + 1))}
