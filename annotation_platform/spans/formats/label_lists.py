"""Lists of labels with their descriptions: typed, pasted from a spreadsheet, or in a file."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from annotation_platform.spans import limits
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.files import open_text
from annotation_platform.spans.formats.tables.opening import BadRow, open_table
from annotation_platform.spans.formats.tables.table import Table, find_column
from annotation_platform.spans.text import check_text

_LONGEST_DESCRIPTION = 300
_LONGEST_LIST = 1_000 * limits.LABELS
_NAME_COLUMNS = ("name", "label", "labels", "label name", "tag", "entity", "type", "category")
_DESCRIPTION_COLUMNS = ("description", "definition", "meaning", "explanation")
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
# A colon inside one word, as in "geo:city", is part of the name.
_BEFORE_DESCRIPTION = re.compile(r":(?:\s|$|(?=[^\s:]+\s+\w))|\s[-=]\s|[\u2013\u2014|]")
_COMMA = re.compile("[,;]")
_WORDS_OF_A_NAME = 3

_Row = tuple[int, list[str]]
"""The number of a line, and its cells."""


def parse_labels(text: str) -> dict[str, str]:
    """Each label's description. A line is a name, "name: description", or a spreadsheet's row."""
    check_text(text, "the list of labels", _LONGEST_LIST)
    rows = _pasted_rows(text) if re.search(r"\S *\t+ *\S", text) else _typed_rows(text)
    if rows and "".join(rows[0][1]).strip().casefold() in ("label", "labels"):
        del rows[0]
    if rows and (places := _header(rows[0][1])):
        rows = [(line, ["".join(row[i : i + 1]) for i in places]) for line, row in rows[1:]]
    return _checked(rows)


def read_labels(path: Path, name: str, *, encoding: str = "") -> dict[str, str]:
    """A .txt file is read as typed lines, and any other as a table with a header."""
    if Path(name).suffix.lower() == ".txt":
        with open_text(path, name, encoding) as file:
            return parse_labels(file.read(_LONGEST_LIST + 1))
    try:
        return _checked(_table_rows(open_table(path, name=name, encoding=encoding)))
    except InputError as error:
        raise error.at(name) from None


def _table_rows(table: Table) -> Iterator[_Row]:
    columns = [find_column(table.columns, *_NAME_COLUMNS) or table.column("name")]
    if len(table.columns) > 1:
        columns += [
            find_column(table.columns, *_DESCRIPTION_COLUMNS) or table.column("description")
        ]
    for row in table.rows():
        if isinstance(row, BadRow):
            raise InputError(row.cause, line=row.line)
        cells = [row.values.get(column) for column in columns]
        if any(isinstance(cell, list | dict) for cell in cells):
            raise InputError("a label's name and description must be text", line=row.line)
        yield row.line, ["" if cell is None else str(cell) for cell in cells]


def _pasted_rows(text: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter="\t", strict=True)
    try:
        rows = [(reader.line_num, cells) for cells in reader if "".join(cells).strip()]
    except csv.Error:
        cause = 'a cell that begins with a quote (") must end with one'
        raise InputError(cause, line=reader.line_num) from None
    if not rows:
        return []
    # Rows above a header are titles. Without a header, a title would pass for a label.
    wide = next((i for i, (_, cells) in enumerate(rows) if "".join(cells[1:]).strip()), 0)
    if _header(rows[wide][1]):
        return rows[wide:]
    if len(rows[0][1]) == 1:
        cause = "only the lines below have two columns; delete this one if it is a title"
        raise InputError(cause, line=rows[0][0])
    return [(line, row if row[1:] else _split_at_description(row[0])) for line, row in rows]


def _typed_rows(text: str) -> list[_Row]:
    lines = [
        (number, _BULLET.sub("", bare))
        for number, line in enumerate(text.splitlines(), 1)
        if (bare := line.strip().rstrip(",;"))
    ]
    rows = [(number, _split_at_description(line)) for number, line in lines]
    # Commas separate something only if a line has one and no other separator.
    listing = next((row for row in rows if len(row[1]) == 1 and _COMMA.search(row[1][0])), None)
    if listing is None:
        return rows
    number, (line,) = listing
    comma = _COMMA.findall(line)[0]
    if len(rows) == 1:
        names = _cells(line, comma)
        if not any(_is_prose(name, names[0]) for name in names[1:]):
            return [(number, [name]) for name in names]
    else:
        rows = [
            (number, _cells(line, comma) if comma in cells[0] else cells)
            for (number, line), (_, cells) in zip(lines, rows, strict=True)
        ]
        described = [(number, [row[0], f"{comma} ".join(row[1:])]) for number, row in rows]
        if places := _header(rows[0][1]):
            return described if len(rows[0][1]) == 2 and places == [0, 1] else rows
        if any(_is_prose(cell, row[0]) for _, row in rows for cell in row[1:]):
            return described
    cause = (
        f"{line[:60]!r} may be several labels, or one with its description; give each label a "
        "line of its own, with a colon before its description"
    )
    raise InputError(cause, line=number)


def _split_at_description(line: str) -> list[str]:
    return _BEFORE_DESCRIPTION.split(line, maxsplit=1)


def _cells(line: str, comma: str) -> list[str]:
    return next(csv.reader([line], delimiter=comma, skipinitialspace=True))


def _is_prose(cell: str, name: str) -> bool:
    """Whether the cell reads like a description of `name`, and not like another name."""
    words = len(cell.split())
    return words > _WORDS_OF_A_NAME or (words > 1 and cell[0].islower() and name[:1].isupper())


def _header(cells: list[str]) -> list[int]:
    """The places of name and description, if this row is a header."""
    found = [find_column(cells, *_NAME_COLUMNS), find_column(cells, *_DESCRIPTION_COLUMNS)]
    return [cells.index(column) for column in found if column] if all(found) else []


def _checked(rows: Iterable[_Row]) -> dict[str, str]:
    """Any fault refuses the whole list. Names that differ only in letter case are one label."""
    labels: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for line, cells in rows:
        name, description, *others = (" ".join(cell.split()) for cell in [*cells, "", ""])
        try:
            if any(others):
                raise InputError("with over two columns, head two of them name and description")
            check_text(name, "the label's name", limits.LABEL_CHARACTERS)
            check_text(description, f"the description of {name!r}", _LONGEST_DESCRIPTION)
            if description and not name:
                raise InputError(f"the description {description[:60]!r} has no label before it")
            if name:
                name = spellings.setdefault(name.casefold(), name)
                labels[name] = labels.get(name) or description
                if description not in ("", labels[name]):
                    raise InputError(f"{name!r} has another description above; keep one")
            if len(labels) > limits.LABELS:
                raise InputError(f"a project can have {limits.LABELS} labels at most")
        except InputError as error:
            raise error.at(None, line) from None
    if not labels:
        raise InputError("the list has no labels")
    return labels
