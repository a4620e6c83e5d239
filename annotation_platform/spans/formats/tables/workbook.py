"""Excel workbooks."""

import datetime
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.tables.header import SAMPLE_ROWS, Cells, Header
from annotation_platform.spans.formats.tables.table import (
    Aside,
    BadRow,
    Row,
    Table,
    is_blank,
    listed,
)
from annotation_platform.spans.formats.tables.workbook_size import check_size
from annotation_platform.spans.reading_report import Effect


def open_workbook(path: Path, name: str, text_column: str | None, sheet: str | None) -> Table:
    """Unless one is named, the first sheet with the text column, or else with anything."""
    check_size(path, name)
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = book.sheet_names
            if sheet and sheet not in sheets:
                raise InputError(f"there is no sheet {sheet!r}, only {listed(sheets)}", file=name)
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            chosen = _choose(book, [sheet] if sheet else shown, text_column)
            others = [name for name in sheets if chosen and name != chosen[0].name]
            unread = [aside for name in others for aside in _sheet_not_read(book, name)]
    except CalamineError as error:
        raise InputError(f"this is not a readable XLSX workbook ({error})", file=name) from None
    if chosen is None:
        raise InputError(f"the {'sheet' if sheet else 'workbook'} is empty", file=name)
    cells, header = chosen
    last_line = cells.total_height + 1

    def source() -> Iterator[tuple[Row | BadRow | Aside, float]]:
        yield from ((aside, 0.0) for aside in [*unread, *header.asides])
        for row in _rows(cells):
            if row.line > header.line:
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


def _sheet_not_read(book: CalamineWorkbook, name: str) -> Iterator[Aside]:
    if (sheet := book.get_sheet_by_name(name)).start is not None:
        yield Aside(Effect.LEFT_OUT, "other sheets", None, f"{name!r}, with {sheet.height:,} rows")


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
