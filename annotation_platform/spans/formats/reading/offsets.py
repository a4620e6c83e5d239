"""Finding where spans lie, whichever way the tool that wrote them counts characters.

A span's quote decides where it lies. Without a quote, the counting does that puts most spans of the
file on the edges of words. That is known only at the file's end, so placing has two steps: `weigh`
each set of spans as it comes, and `settle` it later.
"""

import re
import sys
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.reading.countings import (
    CODE_POINTS,
    COUNTINGS,
    RARE_COUNTINGS,
    Counting,
    Ruler,
    counts_alike,
)
from annotation_platform.spans.reading_report import Effect
from annotation_platform.spans.span import Span, Spans, parse_spans
from annotation_platform.spans.tokens import tokenize

Stretch = tuple[int, int]

# How well one edge of a span fits, by what lies just inside it. People mark words.
_CUTS_A_WORD, _AT_SPACE, _AT_SIGN, _AT_WORD = range(4)
_PERFECT = 2 * _AT_WORD
# One counting is better than another beyond doubt if it leads by a whole edge.
_CLEAR_LEAD = _AT_WORD
_NEAR = 20  # characters

_MOVED_TO_QUOTE = "spans that lie near their offsets, where their quote is"
_STALE_QUOTE = "spans whose quote differs from the words at their offsets"
_IN_DOUBT = "spans whose offsets can be read in two ways"
# Label Studio's editor spells a line break in a quote as a backslash and an n.
_WHITE_SPACE = re.compile(r"(?:\s|\\n)+")


class Weighed(NamedTuple):
    """One span: where it would lie under each of `COUNTINGS`, and how well it would fit there."""

    given: Span
    places: tuple[Stretch | None, ...]
    fits: tuple[int, ...]
    is_quoted: bool
    remark: str = ""


class Remark(NamedTuple):
    effect: Effect
    kind: str
    detail: str


class Offsets:
    """The evidence of one file. `usual` is how its tool is known or likely to count."""

    def __init__(self, usual: Counting = CODE_POINTS) -> None:
        self.usual = usual
        self._fits = [0] * len(COUNTINGS)

    def weigh(self, text: str, raw: Any) -> Spans | list[Weighed]:
        """`raw` is as for `parse_spans`, and a span's "text" is its quote.

        The result is a tuple of spans if they plainly lie at their offsets, else a list to settle.
        """
        spans = parse_spans(raw, sys.maxsize)
        if not spans or (counts_alike(text) and all(_lies_as_given(text, each) for each in raw)):
            return spans
        quotes = {
            Span(int(each["start"]), int(each["end"]), each["label"]): each.get("text")
            for each in raw
        }
        weighed = [self._weigh(text, span, quotes[span]) for span in spans]
        for span in weighed:
            self._fits = [total + fit for total, fit in zip(self._fits, span.fits, strict=True)]
        if all(set(each.places) == {each.given[:2]} and not each.remark for each in weighed):
            return spans
        return weighed

    def settle(self, weighed: Sequence[Weighed]) -> tuple[dict[Span, Span], list[Remark]]:
        """Where each span lies, by the span as it was given."""
        order = self._best_first()
        chosen = _counting_of_set([each for each in weighed if not each.is_quoted], order)
        spans, remarks = {}, []
        for each in weighed:
            own, place = next((i, at) for i in (chosen, *order) if (at := each.places[i]))
            spans[each.given] = Span(*place, each.given.label)
            given, placed = _shown(each.given[:2]), _shown(place)
            if place != each.given[:2]:
                kind = each.remark or f"spans whose offsets count {COUNTINGS[own].name}"
                remarks.append(Remark(Effect.MOVED, kind, f"{given} is at {placed}"))
            elif each.remark:
                remarks.append(Remark(Effect.NOTE, each.remark, f"{given} was kept"))
            if (rival := self._rival(each, own)) is not None:
                detail = f"{given} was read as {placed}, and may count {COUNTINGS[rival].name}"
                remarks.append(Remark(Effect.NOTE, _IN_DOUBT, detail))
        return spans, remarks

    def _best_first(self) -> list[int]:
        """Indexes into `COUNTINGS`. It takes a clear lead to beat the usual counting."""

        def merit(index: int) -> float:
            return self._fits[index] + (_CLEAR_LEAD - 0.5) * (COUNTINGS[index] == self.usual)

        return sorted(range(len(COUNTINGS)), key=merit, reverse=True)

    def _rival(self, span: Weighed, own: int) -> int | None:
        """A counting that puts the span elsewhere, and that the evidence does not rule out."""
        for other, place in enumerate(span.places):
            if place and place != span.places[own]:
                lead_here = span.fits[own] - span.fits[other]
                lead_in_file = self._fits[own] - self._fits[other]
                if max(lead_here, lead_in_file) < _CLEAR_LEAD or lead_here <= -_CLEAR_LEAD:
                    return other
        return None

    def _weigh(self, text: str, span: Span, quote: object) -> Weighed:
        places = tuple(each.stretch(span.start, span.end) for each in _rulers(text))
        if isinstance(quote, str) and quote:
            return self._weigh_quoted(text, span, quote, places)
        if not any(places):
            if span.end <= len(text):
                raise InputError(f"span {_shown(span[:2])} begins or ends inside a character")
            raise InputError(
                f"span {_shown(span[:2])} lies outside the text of {len(text)} characters"
            )
        fits = tuple(_fit(text, place) if place else 0 for place in places)
        return Weighed(span, places, fits, False)

    def _weigh_quoted(
        self, text: str, span: Span, quote: str, places: tuple[Stretch | None, ...]
    ) -> Weighed:
        def weighed(kept: Sequence[Stretch | None], remark: str = "") -> Weighed:
            fits = tuple(_PERFECT if place and not remark else 0 for place in kept)
            return Weighed(span, tuple(kept), fits, True, remark)

        if any(exact := [at if at and _quotes(quote, text, at) else None for at in places]):
            return weighed(exact)
        rare = [each.stretch(span.start, span.end) for each in _rulers(text, RARE_COUNTINGS)]
        starts = {at[0] for at in (*places, *rare) if at} | {span.start}
        if found := _quote_near(text, quote, starts):
            return weighed([found] * len(places), _MOVED_TO_QUOTE)
        # An editor that widens a selection to whole words may keep the narrower quote.
        if any(stale := [at if at and _holds(text, at, quote) else None for at in places]):
            return weighed(stale, _STALE_QUOTE if span[:2] in stale else "")
        raise InputError(
            f"span {_shown(span[:2])} quotes {quote[:60]!r}, but the text there is "
            f"{text[span.start : span.end][:60]!r}, and the quote is not found once near it"
        )


def place_spans(text: str, raw: Any) -> tuple[Spans, list[Remark]]:
    """Both steps at once, for a set of spans that has no file around it."""
    offsets = Offsets()
    weighed = offsets.weigh(text, raw)
    if isinstance(weighed, tuple):
        return weighed, []
    places, remarks = offsets.settle(weighed)
    return tuple(sorted(set(places.values()))), remarks


def lies_at_its_offsets(text: str, span: dict[str, Any]) -> bool:
    """Whether the span has a quote, and the text has it at the offsets under some counting."""
    start, end, quote = span.get("start"), span.get("end"), span.get("text")
    if not (isinstance(start, int) and isinstance(end, int) and isinstance(quote, str) and quote):
        return False
    if _quotes(quote, text, (start, end)):
        return True
    places = () if counts_alike(text) else (each.stretch(start, end) for each in _rulers(text))
    return any(place and _quotes(quote, text, place) for place in places)


def fit_on_words(text: str, start: object, end: object, counting: Counting) -> int:
    """How well a stretch lies on the edges of words. It is 0 for one that is not in the text."""
    if not (isinstance(start, int) and isinstance(end, int) and 0 <= start < end):
        return 0
    place = _rulers(text, (counting,))[0].stretch(start, end)
    return _fit(text, place) if place else 0


@lru_cache(maxsize=8)
def _rulers(text: str, countings: tuple[Counting, ...] = COUNTINGS) -> list[Ruler]:
    """Many spans and answers in a row lie on one text."""
    return [Ruler(text, each) for each in countings]


def _counting_of_set(unquoted: Sequence[Weighed], order: Sequence[int]) -> int:
    """The file's counting, unless that plainly fails here and another plainly fits.

    One file can hold both: doccano keeps imported spans in code points, and those that were marked
    in the browser in UTF-16 units.
    """
    usual = order[0]
    is_possible = all(span.places[usual] for span in unquoted)
    for other in order[1:]:
        if not all(span.places[other] for span in unquoted):
            continue
        differing = [span for span in unquoted if span.places[other] != span.places[usual]]
        if not is_possible:
            if all(span.fits[other] > _AT_WORD for span in differing):
                return other
        elif (
            all(span.fits[usual] <= _AT_WORD < span.fits[other] for span in differing)
            and sum(span.fits[other] - span.fits[usual] for span in differing) >= _PERFECT - 1
        ):
            return other
    if not is_possible:
        span = next(span.given for span in unquoted if not span.places[usual])
        raise InputError(
            f"span {_shown(span[:2])} lies outside the text or inside a character, if its offsets "
            f"count {COUNTINGS[usual].name} as the file's do"
        )
    return usual


def _lies_as_given(text: str, span: dict[str, Any]) -> bool:
    start, end, quote = int(span["start"]), int(span["end"]), span.get("text")
    return end <= len(text) and (quote is None or quote == text[start:end])


def _quotes(quote: str, text: str, place: Stretch) -> bool:
    covered = text[place[0] : place[1]]
    return covered == quote or _plain(covered) == _plain(quote)


def _plain(words: str) -> str:
    return _WHITE_SPACE.sub(" ", words).casefold()


def _holds(text: str, place: Stretch, quote: str) -> bool:
    """Whether the place has whole words, of which the quote is at least half."""
    covered, quoted = (
        "".join(filter(str.isalnum, _plain(each))) for each in (text[slice(*place)], quote)
    )
    return is_on_edges(text, place) and quoted in covered and 2 * len(quoted) >= len(covered) > 0


def _quote_near(text: str, quote: str, starts: set[int]) -> Stretch | None:
    """The quote on word edges near one of the `starts`, unless another place is almost as near."""
    distances: dict[Stretch, int] = {}
    for words in {quote, quote.replace("\\n", "\n"), quote.replace("\\n", "\r\n")}:
        for start in starts:
            at, limit = max(0, start - _NEAR) - 1, min(len(text), start + _NEAR + len(words))
            while at < limit and (at := text.find(words, at + 1, limit)) >= 0:
                if is_on_edges(text, place := (at, at + len(words))):
                    distances[place] = min(abs(at - start), distances.get(place, _NEAR))
    nearest = sorted(distances, key=distances.__getitem__)
    if len(nearest) > 1 and 3 * distances[nearest[0]] >= distances[nearest[1]]:
        return None
    return nearest[0] if nearest else None


def is_on_edges(text: str, place: Stretch) -> bool:
    return not any(edge and _is_one_token(text[edge - 1 : edge + 1]) for edge in place)


def _fit(text: str, place: Stretch) -> int:
    start, end = place
    return _edge_fit(text, start, text[start]) + _edge_fit(text, end, text[end - 1])


def _edge_fit(text: str, edge: int, inside: str) -> int:
    if edge and _is_one_token(text[edge - 1 : edge + 1]):
        return _CUTS_A_WORD
    return _AT_SPACE if inside.isspace() else _AT_WORD if inside.isalnum() else _AT_SIGN


@lru_cache(maxsize=4096)
def _is_one_token(pair: str) -> bool:
    return pair == "\r\n" or tokenize(pair) == [(0, 2)]


def _shown(place: Stretch) -> str:
    return f"{place[0]}-{place[1]}"
