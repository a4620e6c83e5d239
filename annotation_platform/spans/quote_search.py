"""The mentions of one quote in a text, from the strictest kind of match to the loosest.

The text is rewritten once for each kind, so that every search is a plain `str.find`.
"""

import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

import regex

from annotation_platform.spans.tokens import UNSPACED, tokenize

Place = tuple[int, int]

_GAP = "\0"  # no stored text holds it
# A search gives up after so many matches in a row that begin or end where no match may.
_MISFITS_TRIED = 200

# Unlike a token, a piece parts "2mg" in two, and a Korean word from its particle.
_PIECE = regex.compile(
    rf"(?:[\p{{L}}--{UNSPACED}--\p{{Hangul}}][\p{{M}}\p{{Cf}}]*)+|\p{{N}}+|(?=\S)\X", regex.V1
)
_CLUSTER = regex.compile(r"\X")
_QUOTATION_MARK = regex.compile(r"[\p{Quotation_Mark}`\xb4\u02bc\u2032\u2033]")
_DASH = regex.compile(r"\p{Dash}")
_INVISIBLE = regex.compile(r"[\s\p{Default_Ignorable_Code_Point}]")


class _Rewriting:
    """A text as pieces, each in the spelling that is compared, with the way back to its offsets."""

    def __init__(
        self, text: str, cut: Callable[[str], list[Place]], spell: Callable[[str], str], gap: str
    ) -> None:
        self._cut, self._spell, self._gap = cut, spell, gap
        spelled = [(place, word) for place in cut(text) if (word := spell(text[slice(*place)]))]
        self._starts = [start for (start, _), _ in spelled]
        self._ends = [end for (_, end), _ in spelled]
        self._text = gap + "".join(word + gap for _, word in spelled)
        self._positions = [0, *accumulate(len(word) + len(gap) for _, word in spelled)]
        self._piece_at = {position: piece for piece, position in enumerate(self._positions)}

    def rewrite(self, quote: str) -> str:
        """Empty if nothing is left of the quote."""
        words = [word for start, end in self._cut(quote) if (word := self._spell(quote[start:end]))]
        return self._gap + self._gap.join(words) + self._gap if words else ""

    def find(self, rewritten: str, start: int) -> Place | None:
        """The first match of whole pieces that begins at or after `start`."""
        position = self._positions[bisect_left(self._starts, start)]
        for _ in range(_MISFITS_TRIED):
            if (position := self._text.find(rewritten, position)) < 0:
                break
            first = self._piece_at.get(position)
            stop = self._piece_at.get(position + len(rewritten) - len(self._gap))
            if first is not None and stop is not None:
                return self._starts[first], self._ends[stop - 1]
            position += 1
        return None


class Search(NamedTuple):
    """One way to look for a quote that is given `times` times, and what such a match is worth."""

    rewriting: _Rewriting
    rewritten: str
    worth: int
    times: int

    def first(self, start: int) -> Place | None:
        return self.rewriting.find(self.rewritten, start)

    def all(self) -> Iterator[Place]:
        place = self.first(0)
        while place:
            yield place
            place = self.first(place[0] + 1)


class QuoteSearch:
    def __init__(self, text: str) -> None:
        self._text = text
        self._exact = _Rewriting(text, tokenize, str, _GAP)
        self._folded = _Rewriting(text, _pieces, _fold, _GAP)

    def searches(self, quote: str, times: int) -> list[Search]:
        """The searches that find the quote, the best first.

        Matches that disregard where words end count only if there are too few of the others.
        """
        found: list[Search] = []
        mentions: set[Place] = set()

        def add(rewriting: _Rewriting, worth: int) -> None:
            search = Search(rewriting, rewriting.rewrite(quote.strip()), worth, times)
            if search.rewritten and (places := list(islice(search.all(), times))):
                found.append(search)
                mentions.update(places)

        add(self._exact, 10)
        add(self._folded, 9)
        if len(mentions) < times:
            add(self._squeezed, 8)
        if len(mentions) < times:
            add(self._inside_words, 6)
        return found

    @cached_property
    def _squeezed(self) -> _Rewriting:
        """Without spaces and quotation marks. A match still begins and ends with a word."""
        return _Rewriting(self._text, _pieces, lambda piece: _fold(piece).replace('"', ""), "")

    @cached_property
    def _inside_words(self) -> _Rewriting:
        """Letter for letter, or else "Oman" would be found in "woman"."""
        return _Rewriting(
            self._text, _clusters, lambda each: unicodedata.normalize("NFC", each), ""
        )


def _pieces(text: str) -> list[Place]:
    return [piece.span() for piece in _PIECE.finditer(text)]


def _clusters(text: str) -> list[Place]:
    return [cluster.span() for cluster in _CLUSTER.finditer(text)]


@lru_cache(maxsize=10_000)
def _fold(piece: str) -> str:
    if piece.isascii() and piece.isalnum():
        return piece.lower()
    piece = unicodedata.normalize("NFKC", _QUOTATION_MARK.sub('"', piece))
    # Turkish pairs the dotted and the dotless i with other capitals than English does.
    piece = piece.casefold().replace("i\u0307", "i").replace("\u0131", "i")
    return _INVISIBLE.sub("", _DASH.sub("-", unicodedata.normalize("NFKC", piece)))
