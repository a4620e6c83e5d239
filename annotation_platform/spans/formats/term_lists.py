"""Term lists: typed lines, or a table with the columns term and label."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from annotation_platform.spans import limits
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.files import open_text
from annotation_platform.spans.formats.table import BadRow, Table, column_key, find_column, is_blank
from annotation_platform.spans.formats.tables import open_table
from annotation_platform.spans.terms import TermKey, term_key
from annotation_platform.spans.text import check_text

LONGEST_TERM = 200
_SEPARATORS = "\t;|,"
_TERM_COLUMNS = ("term", "terms", "phrase", "pattern")
_LABEL_COLUMNS = ("label", "type", "category")


class _Entry(NamedTuple):
    line: int
    term: str
    label: str


def parse_terms(text: str, *, label: str = "", match_case: bool = False) -> dict[str, str]:
    """Each term's label. A line is "term, label"; given a `label` for all, it is the term."""
    return _checked(_typed(text.splitlines(), label), match_case)


def read_terms(
    path: Path, name: str, *, label: str = "", match_case: bool = False
) -> dict[str, str]:
    """A .txt file is read as typed lines. In a table, `label` is for rows that have none."""
    if Path(name).suffix.lower() == ".txt":
        with open_text(path, name) as file:
            return parse_terms(file.read(), label=label, match_case=match_case)
    try:
        return _checked(_rows(open_table(path, name=name, text_column="term"), label), match_case)
    except InputError as error:
        raise error.at(name) from None


def _typed(lines: Iterable[str], label: str) -> Iterator[_Entry]:
    for number, line in enumerate(lines, 1):
        if not line.strip(f" {_SEPARATORS}\xa0"):
            continue
        entry = _Entry(number, line, label)
        if not label and (separator := next((each for each in _SEPARATORS if each in line), "")):
            *term, own = next(csv.reader([line], delimiter=separator))
            entry = _Entry(number, separator.join(term), own)
        is_header = column_key(entry.term) == "term" and column_key(entry.label) == "label"
        if not is_header:
            yield entry


def _rows(table: Table, label: str) -> Iterator[_Entry]:
    terms = find_column(table.columns, *_TERM_COLUMNS) or table.column("term")
    labels = find_column(table.columns, *_LABEL_COLUMNS)
    for row in table.rows():
        if isinstance(row, BadRow):
            raise InputError(row.cause, line=row.line)
        term, own = row.values.get(terms), row.values.get(labels or "")
        if not isinstance(term, str | int | float | None):
            raise InputError("a term must be text", line=row.line)
        if not is_blank(term):
            yield _Entry(row.line, str(term), label if is_blank(own) else str(own))


def _checked(entries: Iterable[_Entry], match_case: bool) -> dict[str, str]:
    first: dict[TermKey, _Entry] = {}
    spellings: dict[str, str] = {}
    for line, given, given_label in entries:
        try:
            term = check_text(" ".join(given.split()), "the term", LONGEST_TERM)
            label = check_text(given_label.strip(), "the label", limits.LABEL_CHARACTERS)
        except InputError as error:
            raise error.at(None, line) from None
        if not term:
            raise InputError(f"the label {label!r} has no term before it", line=line)
        if not label:
            cause = f"{term!r} has no label; put one after it, or give one label for all terms"
            raise InputError(cause, line=line)
        label = spellings.setdefault(label.casefold(), label)
        known = first.setdefault(term_key(term, match_case=match_case), _Entry(line, term, label))
        if known.label != label:
            cause = f"{term!r} is {label} here and {known.label} in line {known.line}; keep one"
            raise InputError(cause, line=line)
    if not first:
        raise InputError("the list has no terms")
    return {entry.term: entry.label for entry in first.values()}
