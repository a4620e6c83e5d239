"""Keeping what people typed from running as a formula when a CSV file is opened."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_text(cell: str) -> str:
    """A leading apostrophe makes a spreadsheet show the cell instead of working it out."""
    is_risky = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_risky else cell


def escaped(cell: str) -> str:
    """Like `as_text`, but `unescaped` can undo it even if the cell begins with an apostrophe."""
    return f"'{cell}" if cell.lstrip("'").startswith(_FORMULA_STARTS) else cell


def unescaped(cell: str) -> str:
    return cell.removeprefix("'") if cell.lstrip("'").startswith(_FORMULA_STARTS) else cell


def csv_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """A CSV file in which no cell runs as a formula."""
    yield "\ufeff"  # Without this mark, Excel does not read UTF-8.
    line = io.StringIO()
    # Text is quoted, because a spreadsheet that splits at semicolons would begin a cell at each.
    writer = csv.writer(line, quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        writer.writerow([as_text(cell) if isinstance(cell, str) else cell for cell in row])
        yield line.getvalue()
        line.seek(0)
        line.truncate()
