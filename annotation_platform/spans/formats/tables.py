"""Opening a user's file as a table."""

from pathlib import Path

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.delimited import open_delimited
from annotation_platform.spans.formats.json_records import open_records
from annotation_platform.spans.formats.table import BadRow, Row, Table
from annotation_platform.spans.formats.workbook import open_workbook

__all__ = ["BadRow", "Row", "Table", "open_table"]


def open_table(
    path: Path,
    *,
    name: str | None = None,
    text_column: str | None = None,
    sheet: str | None = None,
    kind: str | None = None,
) -> Table:
    """`name` is the user's name for the file. Its ending gives the `kind`, unless that is stated.

    `text_column` helps to tell the header from title rows above it.
    """
    name = name or str(path)
    match kind or Path(name).suffix.lower().removeprefix("."):
        case "csv" | "tsv" | "tab" | "txt":
            return open_delimited(path, name, text_column)
        case "xlsx" | "xlsm":
            return open_workbook(path, name, text_column, sheet)
        case "json" | "jsonl" | "ndjson":
            return open_records(path, name)
    raise InputError("the file's name must end in .csv, .tsv, .xlsx, .json or .jsonl", file=name)
