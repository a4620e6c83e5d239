"""Finding decoration. Marks that carry meaning stay: $20, 99.9%, (R)-, ~5g, #4, ♀, ✗."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

import regex

from annotation_platform.spans.cleaning.draft import HIDDEN, Draft, Found

# Joiners are left to the scripts that spell with them.
_INVISIBLE = re.compile(
    "[\x01-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]+"
    "|(?<=[ -~])[\u200c\u200d]+"
)
_PLAIN_BYTES = bytes([*b"\0\t\n\r", *range(32, 127)])
_PLAIN_SIGNS = dict(zip("✖➕➖➗➡➔➜💲💵💶💷💴", "×+-÷→→→$$€£¥", strict=True))  # noqa: RUF001
_PLAIN_SIGNS |= {"🔟": "10", "💯": "100"}
_SIGNS = "".join(_PLAIN_SIGNS)
_KEYCAP = "\ufe0f?\u20e3"
_EMOJI_SIGN = re.compile(f"(?<=[0-9#*]){_KEYCAP}|[{_SIGNS}]\ufe0f?")
_PLAIN_DIGIT = re.compile(f"[0-9](?!{_KEYCAP})")
_HAS_EMOJI_SIGN = re.compile(f"[\u20e3{_SIGNS}]")
_RULE_MARK = r"[*~=_#^|`<>+@$·\u2013\u2014-]"
_RULE = re.compile(f"{_RULE_MARK}{_RULE_MARK}+")
_RULE_SHAPES = bytes.maketrans(b"~=_#^|`<>+@$?-", b"*" * 14)
_SHORT_RULES = ("**", "==", "~~", "##", "||")
_PICTURE_PART = r"[\p{So}\p{Co}\p{Emoji_Modifier}\ufe0f\u20e3•]"
_IS_PICTURE = regex.compile(_PICTURE_PART)
_PICTURE = regex.compile(
    rf"(?P<rating>(?<![★☆])(?=[★☆]{{5}}(?![★☆]))★{{1,4}}☆{{1,4}}(?![★☆]))|{_PICTURE_PART}"
    rf"(?:[\ufe0f\p{{Emoji_Modifier}}\U000e0020-\U000e007f]|\u200d{_PICTURE_PART}?)*+"
)
_CROSSES = "✗✘✕✖❌❎☒🚫⛔🛇👎"
_MEANINGFUL = frozenset(f"{_CROSSES}✓☑☐♀♂⚥⚧°℃℉®™©№℞⌀♭♮⚠☠☢☣〒○◯⭕△🆓🔞")
_TICKS = "✔✅👍"
_SHOUT = re.compile(r"!(?<!!!)(!+)|\?(?<!\?\?)(\?+)")
# The end of such a run belongs to what follows, as in "***$20", or its start to a grade, "A+++".
_MEANINGFUL_END = re.compile(r"[$#~<>+](?=\d)")


def find_invisible(draft: Draft) -> Iterator[Found]:
    if not draft.rare.isprintable() or draft.shape.translate(None, _PLAIN_BYTES):
        for found in _INVISIBLE.finditer(draft.text):
            yield Found(*found.span(), "symbol", found[0], "")


def find_emoji_signs(draft: Draft) -> Iterator[Found]:
    """Digits on keycaps, and emoji that stand for a sign beside a number, become plain ones."""
    text = draft.text
    if not _HAS_EMOJI_SIGN.search(draft.rare):
        return
    for found in _EMOJI_SIGN.finditer(text):
        (start, end), sign = found.span(), found[0][0]
        before, after = text[max(0, start - 4) : start], text[end : end + 3].lstrip(" ")
        has_number_before = re.search(r"\d[a-z]{0,2} ?\Z", before) is not None
        has_number_after = re.match(r"[$€£💲]?\d", after) is not None
        if sign == "💯":
            is_meant = after.startswith("%")
        elif sign in "💵💶💷💴":
            is_meant = before[-1:].isdigit() or text[end : end + 1].isdigit()
        elif sign in "➡➔➜➖":  # noqa: RUF001
            is_meant = has_number_before and has_number_after
        else:
            is_meant = sign in "🔟\ufe0f\u20e3" or has_number_before or has_number_after
        if is_meant:
            # A keycap before a plain number counts the lines of a list, and is no digit of it.
            is_bullet = sign in "🔟\ufe0f\u20e3" and _PLAIN_DIGIT.match(text, end)
            plain = _PLAIN_SIGNS.get(sign, "") + " " * bool(is_bullet)
            yield Found(start, end, "symbol", found[0], plain)


def find_pictures(draft: Draft) -> Iterator[Found]:
    text = draft.text
    if not (pictures := {sign for sign in filter(_is_picture, set(draft.rare)) if sign in text}):
        return
    has_cross = not pictures.isdisjoint(_CROSSES)
    # The pattern scans slowly, so it starts at the first picture.
    first = min(map(text.index, pictures)) if len(pictures) < 20 else 0
    for found in _PICTURE.finditer(text, first):
        start, sign = found.start(), found[0][0]
        # A tick is a bullet, unless it answers something or stands against a cross.
        is_answer = sign in _TICKS and (has_cross or ":" in text[max(0, start - 2) : start])
        if not (
            found["rating"] or is_answer or _has_meaning(sign) or draft.folded[start] == HIDDEN
        ):
            yield Found(*found.span(), "symbol", found[0])


def find_rules(draft: Draft) -> Iterator[Found]:
    first = draft.shape.translate(_RULE_SHAPES).find(b"**")
    for run in _RULE.finditer(draft.text, first) if first >= 0 else ():
        if HIDDEN not in draft.folded[slice(*run.span())] and (stretch := _decoration(run)):
            yield Found(*stretch, "symbol", draft.text[slice(*stretch)])


def find_shouts(draft: Draft) -> Iterator[Found]:
    if "!!" in draft.text or "??" in draft.text:
        for found in _SHOUT.finditer(draft.text):
            yield Found(*found.span(), "symbol", found[0], found[0][0])


@cache
def _is_picture(character: str) -> bool:
    return _IS_PICTURE.match(character) is not None


@cache
def _has_meaning(sign: str) -> bool:
    """Flags name a country, radicals stand in for Chinese characters, and ㎎ spells a word."""
    is_radical = "\u2e80" <= sign <= "\u2fdf"
    is_flag = "\U0001f1e6" <= sign <= "\U0001f1ff"
    is_spelling = unicodedata.normalize("NFKC", sign) != sign
    return is_flag or is_radical or is_spelling or sign in _MEANINGFUL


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
