"""Finding the header among the first rows of a sheet, and naming the cells below it."""

import re
from collections.abc import Iterator, Sequence
from statistics import median_high
from typing import Any, NamedTuple

from annotation_platform.spans.formats.tables.table import Aside, BadRow, Row, column_key, is_blank
from annotation_platform.spans.formats.tokens.tags import is_prefixed
from annotation_platform.spans.reading_report import Effect

SAMPLE_ROWS = 50
TEXT_NAMES = ("text", "description", "body", "content", "passage", "sentence", "abstract")
ABOVE_HEADER = "rows above the header"

_NUMBER = re.compile(r"[-+\d.,:/ ]+")
_LONGEST_NAME = 60
_WORDS_OF_A_SENTENCE = 5
# MTurk ends its header with these columns for the requester to fill, and gives them no cells.
_LEFT_TO_FILL = ["approve", "reject"]


class Cells(NamedTuple):
    line: int
    values: list[Any]


class Header:
    """The header of a sheet, given a sample of its first rows that are not empty.

    A sheet that plainly has none gets the names "column 1", "column 2" and so on, and the line 0.
    """

    def __init__(self, sample: Sequence[Cells], text_column: str | None) -> None:
        rows = [row.values for row in sample]
        place = _find(rows, text_column)
        self.asides = list(_asides(sample, place, text_column))
        if place is None:
            self.line, self.cells = 0, [""] * max(map(_reach, rows))
        else:
            self.line, self.cells = sample[place]
        self.names_text = _names_any(self.cells, [text_column or "text", *TEXT_NAMES])
        self._names = _unique_names(self.cells)
        self._needed = _reach(self.cells)
        if list(map(column_key, self.cells[: self._needed][-2:])) == _LEFT_TO_FILL:
            self._needed -= len(_LEFT_TO_FILL)
        in_use = {i for row in rows[place:] for i, cell in enumerate(row) if not is_blank(cell)}
        self.columns = [name for i, name in enumerate(self._names) if i in in_use]
        self._unused = [name for i, name in enumerate(self._names) if i not in in_use]

    def name_cells(self, row: Cells) -> Row | BadRow | Aside:
        # Files that were joined repeat their header. A lone cell may be a listing, though.
        if row.values == self.cells and len(self.cells) > 1:
            return Aside(Effect.LEFT_OUT, "repeats of the header", row.line)
        count, width = len(row.values), len(self._names)
        if count < self._needed or (count > width and _reach(row.values) > width):
            advice = "; put quotes around a text that holds the separator" if count > width else ""
            return BadRow(row.line, f"the header has {width} cells, this row {count}{advice}")
        values = dict(zip(self._names, row.values, strict=False))
        for name in self._unused:
            if is_blank(values.get(name)):
                values.pop(name, None)
        return Row(row.line, values)


def _find(rows: Sequence[list[Any]], text_column: str | None) -> int | None:
    """Title rows are narrower than the table; a known column name outweighs that."""
    typical = median_high(map(_reach, rows))
    first_wide = next(i for i, row in enumerate(rows) if _reach(row) >= typical)
    likeliest_first = [first_wide, *range(first_wide)]
    below = [i for i in range(first_wide + 1, len(rows) - 1) if _could_be_names(rows[i])]
    searches: list[tuple[Sequence[str], list[int]]] = [
        ([text_column] if text_column else [], likeliest_first + below),
        (TEXT_NAMES, likeliest_first),
        (["text"], below),
    ]
    for names, places in searches:
        for place in places:
            if _heads_a_column(rows, place, names, is_likely=place <= first_wide):
                return place
    if _is_like_the_rows_below(rows[first_wide], rows[first_wide + 1 :]):
        # A row of names may be narrower than the rest, if the last columns have no name.
        above = rows[first_wide - 1] if first_wide else []
        return first_wide - 1 if _reach(above) > 1 and _could_be_names(above) else None
    return next((i for i in range(first_wide, -1, -1) if _could_be_names(rows[i])), first_wide)


def _heads_a_column(
    rows: Sequence[list[Any]], place: int, names: Sequence[str], *, is_likely: bool
) -> bool:
    """A cell of data may say "text" too, so a doubtful row must have the texts below that cell."""
    row, below = rows[place], rows[place + 1 :]
    if not _names_any(row, names):
        return False
    if not _names_any(list(names), TEXT_NAMES):
        return True
    if is_likely and not _is_like_the_rows_below(row, below):
        return True
    if any(_kind(cell) == "sentence" for cell in row) and not is_likely:
        return False
    sizes = [
        sum(len(str(cell)) for cell in _column(below, i) if _kind(cell) != "number")
        for i in range(len(row))
    ]
    return _names_any([row[sizes.index(max(sizes))]], names)


def _is_like_the_rows_below(row: list[Any], below: Sequence[list[Any]]) -> bool:
    """Whether it has a number, a tag or a sentence, as data has, and no name above numbers."""
    has_data = False
    for i, cell in enumerate(row):
        if (column := _column(below, i)) and not is_blank(cell):
            kinds = [_kind(each) for each in column]
            if _kind(cell) != "number" and 2 * kinds.count("number") > len(kinds):
                return False
            if _is_tag(cell) and all(map(_is_tag, column)):
                has_data = True
            elif _kind(cell) == "sentence":
                has_data = has_data or "sentence" in kinds
            elif _kind(cell) == "number":
                # Years head columns of figures, but the first column is rarely one of those.
                has_data = has_data or (i == 0 and "number" in kinds)
    return has_data


def _is_tag(cell: object) -> bool:
    return cell == "O" or is_prefixed(str(cell))


def _column(rows: Sequence[list[Any]], position: int) -> list[Any]:
    return [row[position] for row in rows if position < len(row) and not is_blank(row[position])]


def _kind(cell: object) -> str:
    """A question counts as a name, since surveys head their columns with one."""
    text = str(cell).strip()
    if _NUMBER.fullmatch(text):
        return "number"
    is_long = len(text) > _LONGEST_NAME or len(text.split()) >= _WORDS_OF_A_SENTENCE
    return "sentence" if is_long and not text.endswith(("?", ":")) else "name"


def _asides(sample: Sequence[Cells], place: int | None, text_column: str | None) -> Iterator[Aside]:
    if place is None:
        yield Aside(Effect.NOTE, "tables without a header", sample[0].line, "read as a row")
        return
    for row in sample[:place]:
        yield Aside(Effect.LEFT_OUT, ABOVE_HEADER, row.line, _start_of(row))
    if not _names_any(sample[place].values, [text_column or "text", "id", *TEXT_NAMES]):
        kind = "rows taken as the header, though they have no usual column name"
        yield Aside(Effect.NOTE, kind, sample[place].line, _start_of(sample[place]))


def _start_of(row: Cells) -> str:
    return repr(", ".join(str(cell)[:60] for cell in row.values[:10] if not is_blank(cell))[:60])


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
