"""A text while it is cleaned, which remembers where in the original each change was made."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from annotation_platform.spans.cleaning.folding import UNSPACED, fold, shape
from annotation_platform.spans.cleaning.pseudonyms import PSEUDONYM, has_pseudonym
from annotation_platform.spans.cleaning.vocabulary import beyond_ascii, split_words

HIDDEN = "\0"
LONG_WORD = 25
_DIGITS_AS_LETTERS = bytes.maketrans(b"0", b"a")
_NEEDS_NO_SPACE = re.compile(f"[{UNSPACED}\u3001-\u303f\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f]")


class Found(NamedTuple):
    """A stretch of a draft that a step wants changed."""

    start: int
    end: int
    kind: str
    identity: str
    """What all spellings of the value share. A pseudonym is made from it."""
    text: str | None = None
    """What takes its place, if that is neither a pseudonym nor a gap between words."""


class Replacement(NamedTuple):
    """`text` takes the place of `original[start:end]`: `value`, and spaces that it left over."""

    start: int
    end: int
    text: str
    kind: str
    value: str
    identity: str


class Change(NamedTuple):
    """What one step did to the text that it was given."""

    text: str
    edits: list[Replacement]


class Draft:
    """Steps search `folded`, whose positions are those of `text`. It hides what is settled.

    Most texts hold nothing for most steps, as `rare`, `words` and `shape` tell at little cost.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.history: list[Change] = []
        self.rare = "" if text.isascii() else beyond_ascii(text)
        """The characters of the original beyond ASCII. Changes add none that a step looks for."""
        self._words: set[str] | None = None
        self._has_long_word: bool | None = None
        if has_pseudonym(text):
            text = PSEUDONYM.sub(lambda found: HIDDEN * len(found[0]), text)
        self._set_folded(fold(text))

    @property
    def words(self) -> set[str]:
        """The words of `folded`, and perhaps some that it has lost."""
        if self._words is None:
            self._words = set(split_words(self.folded))
        return self._words

    @property
    def has_long_word(self) -> bool:
        """Whether `LONG_WORD` Latin letters and digits stand in a row, or once did."""
        if self._has_long_word is None:
            self._has_long_word = b"a" * LONG_WORD in self.shape.translate(_DIGITS_AS_LETTERS)
        return self._has_long_word

    def hide(self, stretches: Sequence[Found]) -> None:
        self._splice(
            [(each.start, each.end, HIDDEN * (each.end - each.start)) for each in stretches]
        )

    def change(self, changes: Sequence[Found]) -> None:
        """`changes` are in order and apart. Those without a text are cut out."""
        edits = self._edits(changes)
        self.history.append(Change(self.text, edits))
        self.text = _spliced(self.text, [edit[:3] for edit in edits])
        # Only a pseudonym has an underscore.
        self._splice([(a, b, HIDDEN * len(new) if "_" in new else new) for a, b, new, *_ in edits])

    def _splice(self, edits: Sequence[tuple[int, int, str]]) -> None:
        folded = self.folded
        for start, end, new in edits:
            before, after = folded[start - 1 : start], folded[end : end + 1]
            splits_or_joins = (
                (before + folded[start]).isalnum()
                or (folded[end - 1] + after).isalnum()
                or (before + new + after).isalnum()
                or new[:1].isalnum()
            )
            if splits_or_joins and (before.isalnum() or after.isalnum()):
                self._words = self._has_long_word = None
        self._set_folded(_spliced(folded, edits))

    def _set_folded(self, folded: str) -> None:
        self.folded = folded
        self.shape = shape(folded)

    def _edits(self, changes: Sequence[Found]) -> list[Replacement]:
        edits: list[Replacement] = []
        cuts: list[Found] = []
        for change in changes:
            start, end, kind, identity, text = change
            if cuts and (text is not None or self.text[cuts[-1].end : start].strip(" \t")):
                edits += _with_spaces(self.text, cuts, edits[-1].end if edits else 0)
                cuts = []
            if text is None:
                cuts.append(change)
            else:
                edits.append(Replacement(start, end, text, kind, self.text[start:end], identity))
        if cuts:
            edits += _with_spaces(self.text, cuts, edits[-1].end if edits else 0)
        return edits


def replacements_in_original(history: Sequence[Change]) -> list[Replacement]:
    replacements: list[Replacement] = []
    for text, edits in history:
        replacements = _combined(replacements, edits, text)
    return replacements


def _spliced(text: str, edits: Sequence[tuple[int, int, str]]) -> str:
    parts, copied = [], 0
    for start, end, new in edits:
        parts += [text[copied:start], new]
        copied = end
    return "".join([*parts, text[copied:]])


def _with_spaces(text: str, cuts: list[Found], earliest: int) -> list[Replacement]:
    """Widen cuts in a row over the spaces beside them, so that the words around stay one apart."""
    first, last = start, end = cuts[0].start, cuts[-1].end
    while start > earliest and text[start - 1] in (" \t\r\n" if last == len(text) else " \t"):
        start -= 1
    while end < len(text) and text[end] in (" \t" if start else " \t\r\n"):
        end += 1
    gap = ""
    if start and end < len(text) and not {text[start - 1], text[end]} & {"\r", "\n"}:
        if end > last:
            end -= 1
        elif start < first:
            start += 1
        elif not _NEEDS_NO_SPACE.search(text[start - 1] + text[end]):
            gap = " "
    edges = [start, *(cut.start for cut in cuts[1:]), end]
    return [
        Replacement(edges[n], edges[n + 1], "" if n else gap, kind, text[a:b], identity)
        for n, (a, b, kind, identity, _) in enumerate(cuts)
    ]


def _combined(earlier: list[Replacement], edits: list[Replacement], text: str) -> list[Replacement]:
    """Replacements of the original that do what `earlier` did to give `text`, and then `edits`."""
    # Each entry is a stretch of `text`, how much longer it is than in the original, and its cause.
    entries = [(edit.start, edit.end, 0, edit, True) for edit in edits]
    shift = 0
    for each in earlier:
        growth = len(each.text) - (each.end - each.start)
        entries.append((each.start + shift, each.end + shift + growth, growth, each, False))
        shift += growth
    entries.sort(key=lambda entry: entry[:2])
    combined, shift, place = [], 0, 0
    while place < len(entries):
        start, end = entries[place][:2]
        group = [entries[place]]
        while (place := place + 1) < len(entries) and entries[place][0] < end:
            group.append(entries[place])
            end = max(end, entries[place][1])
        inside = [(a - start, b - start, each.text) for a, b, _, each, new in group if new]
        cause = max((entry[3] for entry in group), key=lambda e: (e.kind != "symbol", len(e.value)))
        original_start = start - shift
        shift += sum(entry[2] for entry in group)
        result = _spliced(text[start:end], inside)
        combined.append(Replacement(original_start, end - shift, result, *cause[3:]))
    return combined
