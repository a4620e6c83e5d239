"""The mentions of one quote in a text, from the strictest kind of match to the loosest.

The text is rewritten once for each kind, so that every search is a plain `str.find`.
"""

import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, partial
from itertools import accumulate, compress, count, islice
from typing import NamedTuple

import regex

from annotation_platform.spans.tokens import UNSPACED, tokenize

Place = tuple[int, int]

_GAP = "\0"  # no stored text holds it
# A search gives up after so many matches in a row that begin or end where no match may.
_MISFITS_TRIED = 200

# Unlike a token, a piece parts "2mg" in two, and a Korean word from its particle.
_PIECE = regex.compile(
    r"[a-zA-Z]++(?![^\0-\x7f])|"  # The next line finds these too, but more slowly.
    rf"(?:[\p{{L}}--{UNSPACED}--\p{{Hangul}}][\p{{M}}\p{{Cf}}]*)+|\p{{N}}+|(?=\S)\X",
    regex.V1,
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
        places = cut(text)
        spelled = [spell(text[start:end]) for start, end in places]
        self._places = list(compress(places, spelled))
        words = [word + gap for word in spelled if word]
        self._text = gap + "".join(words)
        self._positions = [0, *accumulate(map(len, words))]
        self._piece_at = dict(zip(self._positions, count()))

    def rewrite(self, quote: str) -> str:
        """Empty if nothing is left of the quote."""
        words = [word for start, end in self._cut(quote) if (word := self._spell(quote[start:end]))]
        return self._gap + self._gap.join(words) + self._gap if words else ""

    def find(self, rewritten: str, start: int) -> Place | None:
        """The first match of whole pieces that begins at or after `start`."""
        position = self._positions[bisect_left(self._places, (start,))]
        for _ in range(_MISFITS_TRIED):
            if (position := self._text.find(rewritten, position)) < 0:
                break
            first = self._piece_at.get(position)
            stop = self._piece_at.get(position + len(rewritten) - len(self._gap))
            if first is not None and stop is not None:
                return self._places[first][0], self._places[stop - 1][1]
            position += 1
        return None


class Search(NamedTuple):
    """One way to look for a quote that is given `times` times, and what such a match is worth."""

    first: Callable[[int], Place | None]  # the first match that begins at or after an offset
    worth: int
    times: int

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

    def searches(self, quote: str | Place, times: int) -> list[Search]:
        """The searches that find the quote, the best first.

        Matches that disregard where words end count only if there are too few of the others.
        """
        if not isinstance(quote, str):
            return [Search(lambda start: quote if start <= quote[0] else None, 10, times)]
        if not (words := quote.strip()):
            return []
        found: list[Search] = []
        mentions: set[Place] = set()

        def add(rewriting: _Rewriting, worth: int, sought: str = words) -> None:
            rewritten = rewriting.rewrite(sought)
            search = Search(partial(rewriting.find, rewritten), worth, times)
            if rewritten and (places := list(islice(search.all(), times))):
                found.append(search)
                mentions.update(places)

        if quote != words:
            add(self._spaced, 11, quote)
        add(self._exact, 10)
        add(self._folded, 9)
        # Without its outer quotation marks, a quote would find the same mentions a second time.
        if len(mentions) < (1 if _QUOTATION_MARK.search(words[0] + words[-1]) else times):
            add(self._squeezed, 8)
        if len(mentions) < times:
            add(self._inside_words, 6, quote if quote in self._text else words)
        return found

    @cached_property
    def _spaced(self) -> _Rewriting:
        """White space at the ends of a quote belongs to its span only if the text has the same."""
        return _Rewriting(self._text, _tokens_and_spaces, str, _GAP)

    @cached_property
    def _squeezed(self) -> _Rewriting:
        """Without spaces and quotation marks. A match still begins and ends with a word."""
        return _Rewriting(self._text, _pieces, _squeeze, "")

    @cached_property
    def _inside_words(self) -> _Rewriting:
        """Letter for letter, or else "Oman" would be found in "woman"."""
        return _Rewriting(
            self._text, _clusters, lambda each: unicodedata.normalize("NFC", each), ""
        )


def _tokens_and_spaces(text: str) -> list[Place]:
    return sorted([*tokenize(text), *((at, at + 1) for at, c in enumerate(text) if c.isspace())])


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


def _squeeze(piece: str) -> str:
    return _fold(piece).replace('"', "")
