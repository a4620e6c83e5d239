"""Term lists: typed lines, or a table with the columns term and label."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from annotation_platform.spans import limits
from annotation_platform.spans.dataset import Dataset
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.reading.options import ReadOptions
from annotation_platform.spans.formats.reading.rule import Reading
from annotation_platform.spans.formats.reading.sources import File
from annotation_platform.spans.formats.tables.opening import open_table, read_rows
from annotation_platform.spans.formats.tables.spreadsheet_text import csv_lines, escaped, unescaped
from annotation_platform.spans.formats.tables.table import Table, column_key, find_column, is_blank
from annotation_platform.spans.machines.terms import TermKey, term_key
from annotation_platform.spans.reading_report import Report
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
    """Each term's label. A line is "term, label"; given a `label` for all, it is the term.

    Any fault refuses the text, since whoever typed it can mend it on the spot.
    """
    terms = _Terms(match_case)
    for entry in _typed(text.splitlines(), label):
        try:
            terms.add(entry)
        except InputError as error:
            raise error.at(None, entry.line) from None
    return terms.labels()


def read_terms(
    path: Path, name: str, *, label: str = "", match_case: bool = False, encoding: str = ""
) -> tuple[dict[str, str], Report]:
    """A .txt file is read as typed lines. In a table, `label` is for rows that have none."""
    reading, terms = Reading(Dataset(), name, ReadOptions(encoding=encoding)), _Terms(match_case)
    if Path(name).suffix.lower() == ".txt":
        with reading.open(File.at(path, name)) as lines:
            for entry in _typed((line.rstrip("\r\n") for line in lines), label):
                with reading.record(entry.line):
                    terms.add(entry)
    else:
        table = open_table(path, name=name, text_column="term", encoding=encoding)
        _add_rows(reading, table, terms, label)
    reading.end_part()
    for reading.line, detail in terms.respelled:
        reading.note("terms whose label differs from another only in case", detail)
    try:
        return terms.labels(), reading.report
    except InputError as error:
        raise error.at(name) from None


def write_terms(terms: Iterable[tuple[str, str]]) -> str:
    """Terms with their labels as a CSV file, which `read_terms` reads back unchanged."""
    rows = [(escaped(term), escaped(label)) for term, label in terms]
    return "".join(csv_lines([("Term", "Label"), *rows]))


def _typed(lines: Iterable[str], label: str) -> Iterator[_Entry]:
    for number, line in enumerate(lines, 1):
        if not line.strip(f" {_SEPARATORS}\xa0"):
            continue
        entry = _Entry(number, line, label)
        if not label and (separator := next((each for each in _SEPARATORS if each in line), "")):
            *term, own = next(csv.reader([line[: 10 * LONGEST_TERM]], delimiter=separator))
            entry = _Entry(number, separator.join(term), own)
        is_header = column_key(entry.term) == "term" and column_key(entry.label) == "label"
        if not is_header:
            yield entry


def _add_rows(reading: Reading, table: Table, terms: "_Terms", label: str) -> None:
    term_column = find_column(table.columns, *_TERM_COLUMNS) or table.column("term")
    label_column = find_column(table.columns, *_LABEL_COLUMNS) or ""

    def add(row: dict[str, Any]) -> None:
        term, own = row.get(term_column), row.get(label_column)
        if not isinstance(term, str | int | float | None):
            raise InputError("a term must be text")
        if is_blank(term):
            reading.left_out("rows without a term")
        else:
            own = label if is_blank(own) else unescaped(str(own))
            terms.add(_Entry(reading.line or 0, unescaped(str(term)), own))

    read_rows(reading, table, add)


class _Terms:
    def __init__(self, match_case: bool) -> None:
        self._match_case = match_case
        self._first: dict[TermKey, _Entry] = {}
        self._spellings: dict[str, str] = {}
        self.respelled: list[tuple[int, str]] = []

    def add(self, entry: _Entry) -> None:
        term = check_text(" ".join(entry.term.split()), "the term", LONGEST_TERM)
        given = check_text(entry.label.strip(), "the label", limits.LABEL_CHARACTERS)
        if not term:
            raise InputError(f"the label {given!r} has no term before it")
        if not given:
            raise InputError(
                f"{term!r} has no label; put one after it, or give one label for all terms"
            )
        label = self._spellings.setdefault(given.casefold(), given)
        if label != given:
            self.respelled.append((entry.line, f"{given!r} was read as {label!r}"))
        key = term_key(term, match_case=self._match_case)
        known = self._first.setdefault(key, _Entry(entry.line, term, label))
        if known.label != label:
            raise InputError(
                f"{term!r} is {label} here and {known.label} in line {known.line}; keep one"
            )

    def labels(self) -> dict[str, str]:
        if not self._first:
            raise InputError("the list has no terms")
        return {entry.term: entry.label for entry in self._first.values()}
