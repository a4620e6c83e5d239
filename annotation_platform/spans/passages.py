"""Cutting a long text into passages of whole sentences. Offsets stay those of the text."""

from typing import NamedTuple

import regex

# From the best place for a cut to the worst. Each pattern finds the last such place.
_CUTS = [
    regex.compile(pattern, regex.REVERSE)
    for pattern in (
        r"[\n\r\u2028\u2029]",
        # A short word with a capital before a full stop is likely an abbreviation, as in "Dr. Lee".
        r"(?<!\b\p{Lu}\p{L}{0,2})\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"']*\s|[。\uff01\uff1f]",
        r"\s",
        r"\P{L}(?!\p{M})",
        r"\X(?=\P{M})",
    )
]


class Passage(NamedTuple):
    start: int
    end: int


def passages_of(text: str, most_characters: int) -> list[Passage]:
    """Passages that cover the text, in order. None but the last is under half the size."""
    passages, start = [], 0
    while len(text) - start > most_characters:
        earliest, latest = start + most_characters // 2, start + most_characters
        found = (cut.search(text, earliest, latest) for cut in _CUTS)
        end = next((place.end() for place in found if place), latest)
        passages.append(Passage(start, end))
        start = end
    return [*passages, Passage(start, len(text))]
