"""Which words of vendors' names are ordinary speech, judged by how other vendors write."""

from collections import defaultdict
from collections.abc import Iterable, Set

from annotation_platform.spans.cleaning.vocabulary import common_words, is_trade_word

_LEAST_VENDORS = 2
_ORDINARY_SHARE = 0.005
_EVERYDAY_SHARE = 0.1


class Usage:
    """Only a word in lower case and on its own counts: not "Alice", nor "alice@example.org"."""

    def __init__(self, words: Set[str], listings: Iterable[tuple[str, str]]) -> None:
        """`listings` are pairs of a vendor, in lower case and without spaces, and a text."""
        watched, vendors = frozenset(words), set[str]()
        users: dict[str, set[str]] = defaultdict(set)
        for vendor, text in listings if words else ():
            vendors.add(vendor)
            spaced = f"{text} ".replace(", ", " ").replace(". ", " ")
            for word in watched.intersection(spaced.split()):
                if word != vendor:
                    users[word].add(vendor)

        def used_by(least: float) -> frozenset[str]:
            return common_words("en").union(w for w in users if len(users[w]) >= least)

        self._ordinary = used_by(max(_LEAST_VENDORS, _ORDINARY_SHARE * len(vendors)))
        self._everyday = used_by(max(2 * _LEAST_VENDORS, _EVERYDAY_SHARE * len(vendors)))

    def is_ordinary(self, word: str) -> bool:
        return word in self._ordinary or is_trade_word(word)

    def is_everyday(self, word: str) -> bool:
        """So common that even the vendor of that name mostly means the word."""
        return word in self._everyday
