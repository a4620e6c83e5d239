"""From tokens and their tags to a text and its spans."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from annotation_platform.spans.errors import InputError

# The metadata key that says a text is tokens with spaces between, so that they can be written back.
TOKENIZED = "tokenized"
UNTYPED = "Entity"  # the label of a span to which its file gives none

Stretch = tuple[int, int]

_PREFIXED = re.compile(r"([BIMELSUW])(?:[-_](.+))?", re.IGNORECASE | re.ASCII)
_SUFFIXED = re.compile(r"(.+)[-_]([BI])")
# BILOU and BMEWO have other letters for what BIOES calls inside, end and single.
_POSITIONS = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S", "W": "S"}
_BRACKET = re.compile(r"\(([\w-]+)(?:\*|(\*?\)))|\*\)?")
_OUTSIDE_TAGS = ("O", "o", "0", "_", "-", "*")


class Tag(NamedTuple):
    """A token's position in a span (B, I, E or S), and the span's label if the tag has one."""

    position: str
    label: str


OUTSIDE = Tag("O", "")


@lru_cache(maxsize=4096)
def parse_tag(cell: str) -> Tag | None:
    """None for what is neither "outside" nor says a position, such as a plain label."""
    if cell in _OUTSIDE_TAGS:
        return OUTSIDE
    if found := _PREFIXED.fullmatch(cell):
        return Tag(_POSITIONS[found[1].upper()], found[2] or "")
    if found := _SUFFIXED.fullmatch(cell):
        return Tag(found[2], found[1])
    return None


def parse_any_tag(cell: str) -> Tag:
    """A plain label is a tag of the IO scheme, in which neighbours with one label are one span."""
    return parse_tag(cell) or Tag("I", cell)


def parse_bracket(cell: str) -> Tag | None:
    """OntoNotes opens a span with (PERSON* and closes it with *). Every other token has a *."""
    if not (found := _BRACKET.fullmatch(cell)):
        return None
    if found[1]:
        return Tag("S" if found[2] else "B", found[1])
    return Tag("E" if cell == "*)" else "*", "")


def is_prefixed(cell: str) -> bool:
    """Whether it is a tag beyond doubt, such as B-Drug."""
    return cell[:2] in ("B-", "I-") and len(cell) > 2


def is_plainly_a_tag(cell: str) -> bool:
    return cell == "O" or (
        cell[:1].isupper() and (tag := parse_tag(cell)) is not None and bool(tag.label)
    )


def spans_of_tags(places: Iterable[Stretch], tags: Iterable[Tag]) -> list[dict[str, Any]]:
    """One rule reads every scheme: an inner tag that continues nothing begins a span."""
    spans: list[dict[str, Any]] = []
    open_label = None
    for (start, end), (position, label) in zip(places, tags, strict=True):
        if position == "*":
            position = "I" if open_label else "O"
        if position == "O":
            open_label = None
            continue
        if position in "IE" and open_label and label in ("", open_label):
            if spans[-1]["start"] == spans[-1]["end"]:  # it began on a token of white space
                spans[-1].update(start=start, end=end)
            elif start < end:
                spans[-1]["end"] = end
        else:
            spans.append({"start": start, "end": end, "label": label or UNTYPED})
        open_label = spans[-1]["label"] if position in "BI" else None
    return [span for span in spans if span["start"] < span["end"]]


def join_tokens(
    tokens: Sequence[str], start: int = 0, glued: Sequence[bool] = ()
) -> tuple[str, list[Stretch]]:
    """The tokens with a space after each that is not `glued` to the next, and where each lies."""
    pieces, places, gap = [], [], ""
    for index, token in enumerate(tokens):
        if token:
            pieces.append(gap + token)
            start += len(gap)
            gap = "" if glued and glued[index] else " "
        places.append((start, start + len(token)))
        start += len(token)
    return "".join(pieces), places


def find_tokens(text: str, tokens: Iterable[str]) -> list[Stretch]:
    """Where each token lies in a text that holds them in order, with only white space between."""
    places, end = [], 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0 or text[end:start].strip():
            raise InputError(f"the token {token[:40]!r} is not next in the text")
        places.append((start, end := start + len(token)))
    return places
