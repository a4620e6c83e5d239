"""Small pieces of Markdown."""

import re
from collections.abc import Iterable, Sequence

# What could begin markup within a line, or a link that a renderer finds by itself.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#$@:{}]|(?<=www)\.", re.IGNORECASE)
UNDEFINED = "\N{EN DASH}"


def plain(text: str) -> str:
    """Escape users' text for Markdown, to stand anywhere but at the start of a line."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def figure(value: float | None, style: str = ".2f") -> str:
    return UNDEFINED if value is None else format(value, style)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        return f"| {' | '.join(f'{c:,}' if isinstance(c, int) else str(c) for c in cells)} |"

    return "\n".join(map(line, [header, ["---"] * len(header), *rows]))


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
