"""A release's statistics as bars and as a word cloud."""

from collections import deque
from collections.abc import Mapping, Sequence
from math import sqrt
from typing import Any, NamedTuple

from annotation_platform.projects.labels import GREY

_LISTED = 15
_WORD_SIZES = 6


class Mark(NamedTuple):
    """A bar or a word. It has a colour where it stands for one label."""

    text: str
    number: int
    label: str = ""
    color: int | None = None


def charts(figures: Mapping[str, Any], colors: Mapping[str, int]) -> dict[str, Any]:
    def color(row: Mapping[str, Any]) -> int:
        return colors.get(row["label"], GREY)

    labels = [Mark(row["label"], row["spans"], color=color(row)) for row in figures["labels"]]
    words = [Mark(r["text"], r["count"], r["label"], color(r)) for r in figures["commonest"]]
    return {
        "label_bars": list(zip(_bars(labels), figures["labels"], strict=True)),
        "commonest_bars": _bars(words[:_LISTED]),
        "document_bars": _histogram(figures["document_tokens"]),
        "span_bars": _histogram(figures["span_tokens"]),
        "cloud": _cloud(words),
    }


def _bars(marks: Sequence[Mark]) -> list[tuple[Mark, str]]:
    most = max((mark.number for mark in marks), default=0)
    return [(mark, f"{mark.number / most:.1%}") for mark in marks]


def _histogram(lengths: Mapping[str, Any]) -> list[tuple[Mark, str]]:
    def name(low: int, high: int) -> str:
        return f"{low:,}" if low == high else f"{low:,}\N{EN DASH}{high:,}"

    return _bars([Mark(name(row["from"], row["to"]), row["count"]) for row in lengths["histogram"]])


def _cloud(words: Sequence[Mark]) -> deque[tuple[Mark, int]]:
    """`words` come commonest first. That one ends up in the middle, and the largest."""
    cloud: deque[tuple[Mark, int]] = deque()
    for place, word in enumerate(words):
        rarest, commonest = sqrt(words[-1].number), sqrt(words[0].number)
        share = (sqrt(word.number) - rarest) / ((commonest - rarest) or 1)
        add = cloud.append if place % 2 else cloud.appendleft
        add((word, round(share * (_WORD_SIZES - 1))))
    return cloud
