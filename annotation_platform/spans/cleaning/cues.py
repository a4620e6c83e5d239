"""Patterns for the words that tell what stands beside them, as listed in cue_words.txt."""

import re
from collections.abc import Iterable
from itertools import groupby

from annotation_platform.spans.cleaning.folding import LETTER, has_unspaced
from annotation_platform.spans.cleaning.vocabulary import cue_words

_REACH = 48


def cue(*roles: str) -> str:
    """A pattern for any word of these roles, as a whole word where its script has word edges."""
    words = {word for role in roles for word in cue_words(role)}
    spaced = {word for word in words if word[0].isalpha() and not has_unspaced(word)}
    whole_words = f"(?<!{LETTER})(?<![a-z][0-9]){_any_of(spaced)}(?!{LETTER})"
    return f"(?:{whole_words}|{_any_of(words - spaced)})" if words - spaced else whole_words


def just_before(pattern: re.Pattern[str], text: str, position: int) -> re.Match[str] | None:
    """Search the few words before `position`. The pattern's `\\Z` stands for that position."""
    return pattern.search(text, max(0, position - _REACH), position)


def _any_of(words: Iterable[str]) -> str:
    """Words are grouped by their first letter, which makes the search several times as fast."""
    ordered = sorted(words, key=lambda word: (word[0], -len(word), word))
    branches = (
        f"{re.escape(first)}(?:{'|'.join(re.escape(word[1:]) for word in group)})"
        for first, group in groupby(ordered, key=lambda word: word[0])
    )
    return f"(?:{'|'.join(branches)})"
