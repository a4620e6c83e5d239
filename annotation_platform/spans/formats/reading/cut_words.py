"""Noticing a file whose offsets mean something else, by how many of its spans cut a word."""

from dataclasses import dataclass, field
from typing import Any

from annotation_platform.spans.formats.reading.countings import counts_alike
from annotation_platform.spans.formats.reading.offsets import is_on_edges

_ENOUGH_SPANS = 1_000
_FEWEST_SPANS = 5
_NEARLY_ALL = 0.9


@dataclass(slots=True)
class CutWords:
    """The evidence of a file's first spans. Where spans quote their words, the quotes decide."""

    spans: int = 0
    cutting: int = 0
    whole_if_longer: int = 0
    has_quotes: bool = False
    _seen: set[int] = field(default_factory=set)  # annotators who agree are no more evidence

    def add(self, text: str, raw: list[dict[str, Any]]) -> None:
        """`raw` must have passed `Offsets.weigh`."""
        if self.has_quotes or self.spans >= _ENOUGH_SPANS or not counts_alike(text):
            return
        for span in raw:
            start, end = int(span["start"]), int(span["end"])
            self.has_quotes = self.has_quotes or bool(span.get("text"))
            if (mark := hash((text, start, end))) in self._seen:
                continue
            self._seen.add(mark)
            self.spans += 1
            self.cutting += not is_on_edges(text, (start, end))
            self.whole_if_longer += _is_whole_if_longer(text, start, end)

    @property
    def are_most(self) -> bool:
        return not self.has_quotes and self.spans > 1 and 2 * self.cutting > self.spans

    @property
    def ends_are_inclusive(self) -> bool:
        """Whether the file gives a span's last character as its end, and not the one after it."""
        is_clear = self.whole_if_longer >= max(_FEWEST_SPANS, _NEARLY_ALL * self.spans)
        return self.are_most and is_clear


def looks_inclusive(text: str, start: int, end: int) -> bool:
    """Whether the span stops one character before the end of a word."""
    return not is_on_edges(text, (start, end)) and _is_whole_if_longer(text, start, end)


def _is_whole_if_longer(text: str, start: int, end: int) -> bool:
    return bool(text[end : end + 1].strip()) and is_on_edges(text, (start, end + 1))
