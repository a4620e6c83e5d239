"""The demo's listings, with the spans that the simulated crowd takes for the truth."""

import re
from importlib.resources import files
from typing import NamedTuple

from annotation_platform.spans.span import Span, Spans

LABELS = {
    "Drug": "The name of a drug: chemical, brand or slang.",
    "Amount": "How much is on offer: the number with its unit.",
}
_MARKUP = re.compile(r"\[(?P<Drug>[^\]]+)\]|\{(?P<Amount>[^}]+)\}|[^\[{]+")


class DemoListing(NamedTuple):
    category: str
    title: str
    text: str
    spans: Spans


def demo_listings() -> list[DemoListing]:
    lines = files(__package__).joinpath("listings.txt").read_text(encoding="utf-8").splitlines()
    return [_parse(line) for line in lines if not line.startswith("#")]


def _parse(line: str) -> DemoListing:
    category, title, marked = line.split(" | ")
    text, spans = "", []
    for piece in _MARKUP.finditer(marked):
        words = piece[piece.lastgroup or 0]
        if piece.lastgroup:
            spans.append(Span(len(text), len(text) + len(words), piece.lastgroup))
        text += words
    return DemoListing(category, title, text, tuple(spans))
