"""CSV and TSV."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from annotation_platform.spans import limits
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.files import open_text
from annotation_platform.spans.formats.tables.header import ABOVE_HEADER, SAMPLE_ROWS, Cells, Header
from annotation_platform.spans.formats.tables.table import Aside, BadRow, Row, Table
from annotation_platform.spans.reading_report import Effect

_SEPARATORS = ",;\t|"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
# Far past a listing's limit, so that a text which is only too long is reported as that.
_LONGEST_ROW = 20 * limits.LISTING_CHARACTERS
_MOSTLY = 0.8
_BROKEN_QUOTE = 'a quote (") is not closed, or one inside a quoted text is not doubled'
_SEVERAL_ROWS = "quoted cells with line ends and tabs, which may be several rows"
# A line of TSV from a program that quotes, if no cell on it goes on in the next line.
_QUOTED_LINE = re.compile(r'(?:(?:"(?:[^"]|"")*+"|[^"\t]*+)(?:\t|$))*+')

csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_ROW))


def open_delimited(
    path: Path, name: str, text_column: str | None, encoding: str = "", *, of_words: bool = False
) -> Table:
    """In a table `of_words`, no cell has several lines, so a lone quote cannot swallow rows."""
    with open_text(path, name, encoding) as file:
        top = file.readlines(2 * _LONGEST_ROW)
        separator, header = _layout(top, text_column, of_words)
    size = path.stat().st_size
    one_line_a_row = of_words or (separator == "\t" and _has_no_quoting(top))
    # A header typed as "id, text" shows that the space belongs to the separator.
    spaced = len(header.cells) > 1 and all(cell[:1] == " " for cell in header.cells[1:])
    if spaced:
        header.cells = [cell.lstrip(" ") for cell in header.cells]

    def source() -> Iterator[tuple[Row | BadRow | Aside, float]]:
        yield from ((aside, 0.0) for aside in header.asides)
        with open_text(path, name, encoding) as file:
            for row in _split(file, separator, spaced=spaced, one_line_a_row=one_line_a_row):
                if row.line <= header.line:
                    if isinstance(row, BadRow):
                        yield Aside(Effect.LEFT_OUT, ABOVE_HEADER, *row), 0.0
                elif isinstance(row, BadRow):
                    yield row, file.buffer.tell() / size
                else:
                    if len(header.cells) == 1:
                        row = Cells(row.line, [separator.join(row.values)])
                    elif separator == "\t" and _may_be_several_rows(row):
                        yield Aside(Effect.NOTE, _SEVERAL_ROWS, row.line), 0.0
                    yield header.name_cells(row), file.buffer.tell() / size

    return Table(name, header.columns, source)


def _layout(top: list[str], text_column: str | None, of_words: bool) -> tuple[str, Header]:
    """The separator under which the first lines look most like a table, and that table's header."""
    declared = _DECLARED.fullmatch(top[0]) if top else None
    if declared:
        top = ["\n", *top[1:]]
    layouts = []
    for separator in declared.group(1) if declared else _SEPARATORS:
        rows = list(islice(_split(top, separator, one_line_a_row=of_words), SAMPLE_ROWS))
        if sample := [row for row in rows if isinstance(row, Cells)]:
            header = Header(sample, text_column)
            width = len(header.cells)
            even = sum(len(row.values) == width for row in sample) / len(rows)
            # Below a lone name, "pills, 10 mg" is a sentence and not a header.
            prose = len(sample[0].values) == 1 and any(c[:1] == " " for c in header.cells[1:])
            # Without a header, only the rows' agreement shows that their commas separate cells.
            is_uneven, is_spaced = even < _MOSTLY, _has_spaced_cells(sample)
            prose = prose or (is_uneven and is_spaced if header.line else is_uneven or is_spaced)
            score = (header.names_text, width > 1 and not prose, not prose, even, width)
            layouts.append((score, separator, header))
    if not layouts or not any(line.strip(_SEPARATORS + " \r\n") for line in top):
        raise InputError("the file is empty")
    _, separator, header = max(layouts, key=lambda layout: layout[0])
    # In a file of one column, commas are part of the text.
    return separator if len(header.cells) > 1 else "\t", header


def _has_no_quoting(top: list[str]) -> bool:
    """Whether a TSV file's quotes are plain text, so that one which opens must not join rows.

    Every line has all its cells then, and some quote stands where no program would have put it.
    """
    lines = [line.rstrip("\r\n") for line in top if line.strip()]
    if len({line.count("\t") for line in lines}) > 1 or "\t" not in lines[0]:
        return False
    is_open = False
    for line in lines:
        was_open, is_open = is_open, is_open != bool(line.count('"') % 2)
        if not _QUOTED_LINE.fullmatch('"' * was_open + line + '"' * is_open):
            return True
    return False


def _may_be_several_rows(row: Cells) -> bool:
    return any("\t" in cell and "\n" in cell for cell in row.values)


def _has_spaced_cells(sample: list[Cells]) -> bool:
    return all(cell[:1] == " " for row in sample for cell in row.values[1:]) and any(
        len(row.values) > 1 for row in sample
    )


class _Lines:
    """Lines for the csv module, which can be taken back when a row turns out to be broken."""

    def __init__(self, lines: Iterable[str], one_a_row: bool) -> None:
        self._one_a_row = one_a_row
        self._fresh = iter(lines)
        self._again: deque[str] = deque()
        self._row: list[str] = []
        self._row_size = 0
        self._taken_back = 0
        self.number = 1

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        if self._row_size > _LONGEST_ROW or (self._one_a_row and self._row):
            raise csv.Error
        line = self._again.popleft() if self._again else next(self._fresh)
        self._row.append(line)
        self._row_size += len(line)
        if len(line) > _LONGEST_ROW:  # split into cells, it would take many times its size
            raise csv.Error
        return line

    def start_row(self) -> int:
        self.number += len(self._row)
        self._row, self._row_size = [], 0
        return self.number

    def keep_first_line(self) -> str:
        self._taken_back += len(self._row) - 1
        if self._taken_back > 1_000_000 + 10 * self.number:  # or reading would take for ever
            raise InputError(f"in row after row, {_BROKEN_QUOTE}", line=self.number)
        self._again.extendleft(reversed(self._row[1:]))
        del self._row[1:]
        return self._row[0]


def _split(
    source: Iterable[str], separator: str, *, spaced: bool = False, one_line_a_row: bool = False
) -> Iterator[Cells | BadRow]:
    """Rows that are not empty. A broken quote costs its own line, not those that follow."""
    lines = _Lines(source, one_line_a_row)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    while True:
        number = lines.start_row()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            line = lines.keep_first_line()
            if len(line) > _LONGEST_ROW:
                yield BadRow(number, f"the row has more than {_LONGEST_ROW:,} characters")
                continue
            if separator != "\t":
                yield BadRow(number, _BROKEN_QUOTE)
                continue
            cells = line.rstrip("\r\n").split("\t")  # many programs write TSV with no quoting
        if len(cells) > limits.COLUMNS:
            yield BadRow(number, f"the row has more than {limits.COLUMNS:,} cells")
        elif any(map(str.strip, cells)):
            yield Cells(number, cells)
