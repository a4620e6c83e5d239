"""Finding the header among the first rows of a sheet, and naming the cells below it."""

import re
from collections.abc import Sequence
from statistics import median_high
from typing import Any, NamedTuple

from annotation_platform.spans.formats.table import BadRow, Row, column_key, is_blank

SAMPLE_ROWS = 50
TEXT_NAMES = ("text", "description", "body", "content", "passage", "sentence", "abstract")

_NUMBER = re.compile(r"[-+\d.,:/ ]+")
_LONGEST_NAME = 60


class Cells(NamedTuple):
    line: int
    values: list[Any]


class Header:
    """The header of a sheet, given a sample of its first rows that are not empty."""

    def __init__(self, sample: Sequence[Cells], text_column: str | None) -> None:
        rows = [row.values for row in sample]
        place = _find(rows, text_column)
        self.line, self.cells = sample[place]
        self.names_text = _names_any(self.cells, [text_column or "text", *TEXT_NAMES])
        self._names = _unique_names(self.cells)
        self._needed = _reach(self.cells)
        in_use = {i for row in rows[place:] for i, cell in enumerate(row) if not is_blank(cell)}
        self.columns = [name for i, name in enumerate(self._names) if i in in_use]
        self._unused = [name for i, name in enumerate(self._names) if i not in in_use]

    def precedes(self, row: Cells) -> bool:
        """Files that were joined repeat their header; a lone cell may be a listing, though."""
        return row.line > self.line and (row.values != self.cells or len(self.cells) == 1)

    def name_cells(self, row: Cells) -> Row | BadRow:
        count, width = len(row.values), len(self._names)
        if count < self._needed or (count > width and _reach(row.values) > width):
            advice = "; put quotes around a text that holds the separator" if count > width else ""
            return BadRow(row.line, f"the header has {width} cells, this row {count}{advice}")
        values = dict(zip(self._names, row.values, strict=False))
        for name in self._unused:
            if is_blank(values.get(name)):
                values.pop(name, None)
        return Row(row.line, values)


def _find(rows: Sequence[list[Any]], text_column: str | None) -> int:
    """Title rows are narrower than the table; a known column name outweighs that."""
    typical = median_high(map(_reach, rows))
    first_wide = next(i for i, row in enumerate(rows) if _reach(row) >= typical)
    likeliest_first = [first_wide, *range(first_wide)]
    below = [i for i in range(first_wide + 1, len(rows)) if _could_be_names(rows[i])]
    searches: list[tuple[Sequence[str], list[int]]] = [
        ([text_column] if text_column else [], likeliest_first + below),
        (TEXT_NAMES, likeliest_first),
        (["text"], below),
    ]
    for names, places in searches:
        for place in places:
            if _names_any(rows[place], names):
                return place
    return next((i for i in range(first_wide, -1, -1) if _could_be_names(rows[i])), first_wide)


def _reach(row: list[Any]) -> int:
    return max((i for i, cell in enumerate(row, 1) if not is_blank(cell)), default=0)


def _names_any(row: list[Any], names: Sequence[str]) -> bool:
    return not set(map(column_key, names)).isdisjoint(map(column_key, row))


def _could_be_names(row: list[Any]) -> bool:
    names = [str(cell).strip() for cell in row]
    words = [name for name in names if name and not _NUMBER.fullmatch(name)]
    mostly_words = 2 * len(words) > sum(map(bool, names))
    return mostly_words and all(len(name) <= _LONGEST_NAME for name in names)


def _unique_names(cells: list[Any]) -> list[str]:
    names: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        name = str(cell).replace("\x00", "").strip() or f"column {position}"
        while name in names:
            name = f"{name} ({position})"
        names[name] = None
    return list(names)
