"""Opening a user's file as a table."""

import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.json_records import open_records
from annotation_platform.spans.formats.reading.options import ReadOptions
from annotation_platform.spans.formats.reading.rule import Reading
from annotation_platform.spans.formats.reading.sources import File
from annotation_platform.spans.formats.tables.delimited import open_delimited
from annotation_platform.spans.formats.tables.table import BadRow, Row, Table
from annotation_platform.spans.formats.tables.workbook import open_workbook

__all__ = ["BadRow", "Row", "Table", "open_rows", "open_table", "read_rows"]


def open_table(
    path: Path,
    *,
    name: str | None = None,
    text_column: str | None = None,
    sheet: str | None = None,
    kind: str | None = None,
    encoding: str = "",
) -> Table:
    """`name` is the user's name for the file. Its ending gives the `kind`, unless that is stated.

    `text_column` helps to tell the header from title rows above it.
    """
    name = name or str(path)
    match kind or Path(name).suffix.lower().removeprefix("."):
        case "csv" | "tsv" | "tab" | "txt":
            return open_delimited(path, name, text_column, encoding)
        case "xlsx" | "xlsm":
            return open_workbook(path, name, text_column, sheet)
        case "json" | "jsonl" | "ndjson":
            return open_records(path, name, encoding)
    raise InputError("the file's name must end in .csv, .tsv, .xlsx, .json or .jsonl", file=name)


def open_rows(
    file: File, options: ReadOptions, known_column: str | None = None, *, of_words: bool = False
) -> Table:
    """A CSV file or, if somebody saved it again in Excel, a workbook. Its name does not matter."""
    if zipfile.is_zipfile(file.path):
        return open_workbook(file.path, file.name, known_column, options.sheet)
    return open_delimited(file.path, file.name, known_column, options.encoding, of_words=of_words)


def read_rows(reading: Reading, table: Table, add: Callable[[dict[str, Any]], None]) -> None:
    """Call `add` on each row. An error leaves out that row alone."""
    for row in table.rows():
        if isinstance(row, BadRow):
            reading.bad_record(row.line, row.cause)
        else:
            with reading.record(row.line):
                add(row.values)
    reading.report.include(table.report)
