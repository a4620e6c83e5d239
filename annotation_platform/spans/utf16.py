"""Browsers count UTF-16 units, in which an emoji is two. Spans count code points."""

import re
from bisect import bisect_left

from annotation_platform.spans.errors import InputError

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


class Utf16:
    """Converts offsets into one text."""

    def __init__(self, text: str) -> None:
        self._points = [found.start() for found in _TWO_UNITS.finditer(text)]
        self._units = [point + before for before, point in enumerate(self._points)]
        self.length = len(text) + len(self._points)

    def from_code_points(self, offset: int) -> int:
        return offset + bisect_left(self._points, offset)

    def to_code_points(self, offset: int) -> int:
        before = bisect_left(self._units, offset)
        if before and self._units[before - 1] + 1 == offset:
            raise InputError(f"offset {offset} falls in the middle of a character")
        return offset - before
