"""Finding where quotes lie in a text, for spans that were given as words and not as offsets.

Quotes come in reading order, so a repeated mention is told apart by the quotes around it. A quote
may differ from the text in case, spacing, quotation marks, dashes and Unicode form, but never in
its letters: one that is not in the text gets no place.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from annotation_platform.spans.quote_search import Place, QuoteSearch, Search

# An alignment earns the worth of each match, less this where a quote overlaps an earlier one.
_OVERLAP_COST = 3
# Only so many alignments are followed at once, which keeps the work for each quote constant.
_ALIGNMENTS_KEPT = 32
# If more than this share of the quotes fits no order, their order is taken to say little.
_DISORDER = 0.2
# A quote that is out of order looks at no more than so many mentions that others have taken.
_TAKEN_MENTIONS_TRIED = 50


class _Alignment(NamedTuple):
    """Places in reading order for some of the quotes so far, linked from the last one back."""

    reach: int  # the furthest end of any place
    score: int
    place: Place
    quote: int
    is_plain: bool  # whether the last quote is the best kind of match, and overlaps no other
    earlier: "_Alignment | None"


def place_quotes(
    text: str, quotes: Sequence[str | Place], *, labels: Sequence[str] | None = None
) -> list[Place | None]:
    """The start and end of each quote, or None for one that is not in the text.

    With `labels`, one for each quote, two quotes in a row may mark one mention with two labels.
    A quote that is given more often than the text has it repeats a place. A start and an end
    in place of a quote stay as they are, and guide the quotes around them.
    """
    finder = QuoteSearch(text)
    by_quote = {quote: finder.searches(quote, times) for quote, times in Counter(quotes).items()}
    searches = [by_quote[quote] for quote in quotes]
    steps = _best_alignment(searches, labels or [""] * len(quotes))
    if len(steps) < (1 - _DISORDER) * sum(map(bool, searches)):
        steps = [step for step in steps if step.is_plain]
    places: list[Place | None] = [None if isinstance(each, str) else each for each in quotes]
    for step in steps:
        places[step.quote] = step.place
    _place_the_rest(places, quotes, searches, len(text))
    return places


def _best_alignment(searches: Sequence[list[Search]], labels: Sequence[str]) -> list[_Alignment]:
    """The steps of the alignment that scores highest. Of equal ones, the earliest wins."""
    kept = [_Alignment(0, 0, (0, 0), -1, False, None)]
    for quote, ways in enumerate(searches):
        longer = [
            alignment
            for search in ways
            for alignment in _extended(kept, quote, search, search is ways[0], labels)
        ]
        kept = _unbeaten(kept + longer)
    steps, last = [], kept[-1]
    while last.earlier:
        steps.append(last)
        last = last.earlier
    return steps


def _extended(
    kept: list[_Alignment], quote: int, search: Search, is_best: bool, labels: Sequence[str]
) -> Iterator[_Alignment]:
    """Alignments with this quote at its next mention, or overlapping their last quote."""
    reaches = [alignment.reach for alignment in kept]
    following = 0
    while following < len(kept) and (place := search.first(reaches[following])):
        # Of the alignments that end before this mention, the last has the highest score.
        following = bisect_right(reaches, place[0])
        before = kept[following - 1]
        yield _Alignment(place[1], before.score + search.worth, place, quote, is_best, before)
    place = search.first(min(alignment.place[0] for alignment in kept))
    for before in kept:
        if place and place[0] < before.place[0]:
            place = search.first(before.place[0])
        if place == before.place and labels[quote] == labels[before.quote]:
            continue
        if place and place[0] < before.reach:
            score = before.score + search.worth - _OVERLAP_COST
            yield _Alignment(max(before.reach, place[1]), score, place, quote, False, before)


def _unbeaten(alignments: list[_Alignment]) -> list[_Alignment]:
    """By reach and so by score: an alignment that reaches further must score higher to stay."""
    kept: list[_Alignment] = []
    for alignment in sorted(alignments, key=lambda each: (each.reach, -each.score)):
        if not kept or alignment.score > kept[-1].score:
            kept.append(alignment)
    return kept[-_ALIGNMENTS_KEPT:]


def _place_the_rest(
    places: list[Place | None],
    quotes: Sequence[str | Place],
    searches: Sequence[list[Search]],
    length: int,
) -> None:
    """Give each quote that is out of order the first mention that no other quote has taken.

    The longest go first, so that "York" does not take a part of the only "New York".
    """
    taken, covered = set(), bytearray(length)

    def take(place: Place) -> None:
        taken.add(place)
        covered[place[0] : place[1]] = b"\1" * (place[1] - place[0])

    def free_mentions(ways: list[Search]) -> Iterator[Place]:
        for search in ways:
            yield from _uncovered(search, covered)
        for search in ways:
            yield from (
                place for place in islice(search.all(), _TAKEN_MENTIONS_TRIED) if place not in taken
            )

    for place in filter(None, places):
        take(place)
    mentions: dict[str | Place, Iterator[Place]] = {}
    rest = [index for index, ways in enumerate(searches) if ways and not places[index]]
    for index in sorted(rest, key=lambda each: -len(quotes[each])):
        ways = searches[index]
        free = mentions.setdefault(quotes[index], free_mentions(ways))
        places[index] = place = next(free, None) or next(ways[0].all())
        take(place)


def _uncovered(search: Search, covered: bytearray) -> Iterator[Place]:
    position, tries = 0, _TAKEN_MENTIONS_TRIED * search.times
    while tries and position >= 0 and (place := search.first(position)):
        if (overlap := covered.find(1, *place)) < 0:
            yield place
        else:
            tries -= 1
        position = covered.find(0, max(overlap, place[0] + 1))
