"""Excel workbooks."""

import datetime
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.archives import open_archive
from annotation_platform.spans.formats.header import SAMPLE_ROWS, Cells, Header
from annotation_platform.spans.formats.table import BadRow, Row, Table, is_blank, listed

_MOST_CELLS = 50_000_000
_FILLED_CELL = re.compile(rb'\sr="([A-Z]{1,3})(\d{1,10})"[^<>]*(?<!/)>')


def open_workbook(path: Path, name: str, text_column: str | None, sheet: str | None) -> Table:
    """Unless one is named, the first sheet with the text column, or else with anything."""
    _check_size(path, name)
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = book.sheet_names
            if sheet and sheet not in sheets:
                raise InputError(f"there is no sheet {sheet!r}, only {listed(sheets)}", file=name)
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            chosen = _choose(book, [sheet] if sheet else shown, text_column)
    except CalamineError as error:
        raise InputError(f"this is not a readable XLSX workbook ({error})", file=name) from None
    if chosen is None:
        raise InputError(f"the {'sheet' if sheet else 'workbook'} is empty", file=name)
    cells, header = chosen
    last_line = cells.total_height + 1

    def source() -> Iterator[tuple[Row | BadRow, float]]:
        for row in filter(header.precedes, _rows(cells)):
            yield header.name_cells(row), min(1.0, row.line / last_line)

    return Table(name, header.columns, source, sheets)


def _choose(
    book: CalamineWorkbook, names: list[str], text_column: str | None
) -> tuple[CalamineSheet, Header] | None:
    first = None
    for name in names:
        sheet = book.get_sheet_by_name(name)
        if sample := list(islice(_rows(sheet), SAMPLE_ROWS)):
            header = Header(sample, text_column)
            if header.names_text:
                return sheet, header
            first = first or (sheet, header)
    return first


def _rows(sheet: CalamineSheet) -> Iterator[Cells]:
    if sheet.start is not None:
        for line, row in enumerate(sheet.iter_rows(), 1):
            if not all(map(is_blank, row)):
                yield Cells(line, [_json_value(cell) for cell in row])


def _json_value(cell: object) -> Any:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    return str(cell) if isinstance(cell, datetime.timedelta) else cell


def _check_size(path: Path, name: str) -> None:
    """A sheet is held as a full grid, so one cell in a far corner could take all memory."""
    with open_archive(path, name, "XLSX workbook") as archive:
        for member in archive.infolist():
            with archive.open(member) as part:
                rows, columns = _extent(part)
            if rows * columns > _MOST_CELLS:
                raise InputError(
                    f"a sheet reaches over {rows:,} rows and {columns:,} columns; the limit is "
                    f"{_MOST_CELLS:,} cells. Delete stray cells, or save it as CSV",
                    file=name,
                )


def _extent(part: IO[bytes]) -> tuple[int, int]:
    rows, letters, tail = 0, {b""}, b""
    while chunk := part.read(1 << 20):
        if cells := _FILLED_CELL.findall(tail + chunk):
            letters.update(column for column, _ in cells)
            rows = max(rows, *(int(row) for _, row in cells))
        tail = chunk[-200:]
    last = max(letters, key=lambda column: (len(column), column))
    return rows, sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(last)))
