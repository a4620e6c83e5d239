"""Removing decoration. Single marks carry meaning ($20, 99.9%, (R)-, ~5g, #4, 10*2mg) and stay."""

import re

import regex

from annotation_platform.spans.cleaning.pieces import cut_out
from annotation_platform.spans.cleaning.vocabulary import beyond_ascii

# Joiners are left to the scripts that spell with them.
_INVISIBLE = re.compile(
    "[\x01-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
    "|(?<=[ -~])[\u200c\u200d]+"
)
_RULE_MARK = r"[*~=_#^|`<>+@$·\u2013\u2014-]"
_RULE = re.compile(f"{_RULE_MARK}{_RULE_MARK}+")
_SHORT_RULES = ("**", "==", "~~", "##", "||")
_PICTURES = regex.compile(
    r"[[\p{So}\p{Co}\p{Emoji_Modifier}\ufe0f\u20e3•]--[°℃℉®™№℞\u3380-\u33df]][\u200d\ufe0f]*",
    regex.VERSION1,
)
_SHOUT = re.compile(r"([!?])\1+")
# The end of such a run belongs to what follows, as in "***$20", or its start to a grade, "A+++".
_MEANINGFUL_END = re.compile(r"[$#~<>+](?=\d)")


def remove_invisible(text: str) -> str:
    return text if text.isprintable() else _INVISIBLE.sub("", text)


def remove_symbols(text: str) -> str:
    if not text.isascii() and (pictures := set(_PICTURES.findall(beyond_ascii(text)))):
        first = min(text.index(picture[0]) for picture in pictures)  # the pattern scans slowly
        text = cut_out(text, (found.span() for found in _PICTURES.finditer(text, first)))
    text = cut_out(text, filter(None, map(_decoration, _RULE.finditer(text))))
    return _SHOUT.sub(r"\1", text) if "!!" in text or "??" in text else text


def _decoration(run: re.Match[str]) -> tuple[int, int] | None:
    text, (start, end) = run.string, run.span()
    if end - start < 3 and run[0] not in _SHORT_RULES:
        return None
    before = text[start - 1 : start]
    if before.isdigit() and text[end : end + 1].isdigit():  # "10---20mg" stays a range
        return None
    if before.isalnum() and text[start] == "+":
        start += len(run[0]) - len(run[0].lstrip("+"))
    elif before.isdigit() and text[start] == "$":
        start += 1
    if _MEANINGFUL_END.match(text, end - 1) and (text[end - 1] == "$" or len(set(run[0])) > 1):
        end -= 1
    return (start, end) if start < end else None
