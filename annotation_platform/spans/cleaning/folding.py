"""One spelling for characters that people write in many ways, so that patterns need only one."""

import re
import unicodedata
from functools import cache
from string import ascii_lowercase, digits

from annotation_platform.spans.cleaning.vocabulary import beyond_ascii, split_words

# Thai, Chinese and Japanese put no space around a Latin word, and Korean attaches particles to it.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uff66-\uff9f"
# The letters of the other scripts in wide use. To name them as "any but the unspaced" would take a
# second more at every start, because a pattern's classes are compiled character by character.
_SPACED = (
    "a-zA-Z\xb5\xc0-\xd6\xd8-\xf6\xf8-\u02af\u0386-\u052f\u0561-\u0587\u05d0-\u05ea\u0620-\u064a"
    "\u0671-\u06d3\u0900-\u0963\u0971-\u0dff\u10d0-\u10fa\u1e00-\u1eff"
)
LETTER = f"[{_SPACED}]"
LETTER_OR_DIGIT = f"[0-9{_SPACED}]"
WORD_CHARACTER = f"[0-9_{_SPACED}]"

_SHAPES = bytes.maketrans((ascii_lowercase + digits).encode(), b"a" * 26 + b"0" * 10)
_UNSPACED = re.compile(f"[{UNSPACED}]")
# Full-width commas and the like stay, because they always end an address or a number.
_FOLDABLE = re.compile(
    "[\xa0\u0130\u0660-\u0669\u06f0-\u06f9\u0966-\u096f\u2000-\u200a\u2010-\u2015\u202f\u2212"
    "\u2460-\u2468\u24b6-\u24ea\u3000\ufe63\ufe6b\uff02-\uff0b\uff0d-\uff1a\uff1c-\uff1e"
    "\uff20-\uff5e\U0001d400-\U0001d7ff]"
)


def fold(text: str) -> str:
    """Lower case, with plain digits, dashes and spaces. Every character keeps its position."""
    if not text.isascii() and _FOLDABLE.search(beyond_ascii(text)):
        text = _FOLDABLE.sub(lambda found: _plain(found[0]), text)
    return text.lower()


def shape(folded: str) -> bytes:
    """A byte for each character: "a" for a Latin letter, "0" for a digit, "?" beyond ASCII.

    Bytes are searched many times as fast as a pattern scans text.
    """
    return folded.encode("ascii", "replace").translate(_SHAPES)


def squeeze(value: str) -> str:
    """A value without what people vary: letter case, width, spaces and punctuation."""
    return "".join(split_words(fold(value))) or value.strip().replace("\ufe0f", "")


def has_unspaced(text: str) -> bool:
    return not text.isascii() and _UNSPACED.search(beyond_ascii(text)) is not None


@cache
def _plain(character: str) -> str:
    if unicodedata.category(character) == "Pd" or character == "\u2212":
        return "-"
    if character.isdecimal():
        return str(int(character))
    return unicodedata.normalize("NFKD", character)[0]
