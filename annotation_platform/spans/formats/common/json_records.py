"""Objects from a JSON array or from JSON Lines, read a piece at a time."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from annotation_platform.spans import limits
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.files import open_text
from annotation_platform.spans.formats.common.json_lines import (
    check_json_size,
    filled_lines,
    json_error,
    parse_json,
)
from annotation_platform.spans.formats.common.values import storable
from annotation_platform.spans.formats.reading.rule import Reading
from annotation_platform.spans.formats.reading.sources import File
from annotation_platform.spans.formats.tables.table import BadRow, Row, Table, column_key, is_blank

_CHUNK = 1 << 16
_SAMPLE_RECORDS = 1_000
_SPACE = re.compile(r"[ \t\r\n]*")
_INDENTED_OBJECT = re.compile(r'\{\s*\n\s*"')
_TEXT_FIRST = re.compile(r'\[ *"')  # JSON Lines whose lines are lists, such as ["text", {...}]


def open_records(path: Path, name: str, encoding: str = "") -> Table:
    """The columns are the keys of the first thousand objects."""
    size = path.stat().st_size

    def source() -> Iterator[tuple[Row | BadRow, float]]:
        with open_text(path, name, encoding) as file:
            for row in _records(file):
                if isinstance(row, BadRow) or not all(map(is_blank, row.values.values())):
                    yield row, file.buffer.tell() / size

    columns: dict[str, str] = {}
    first_bad, has_text = None, False
    for row, _ in islice(source(), _SAMPLE_RECORDS):
        if isinstance(row, BadRow):
            first_bad = first_bad or row
        else:
            has_text = has_text or any(isinstance(value, str) for value in row.values.values())
            for key in row.values:
                columns.setdefault(column_key(key), storable(key))
                if len(columns) > limits.COLUMNS:
                    raise InputError(f"there are more than {limits.COLUMNS:,} columns", file=name)
    if first_bad and not columns:
        raise InputError(first_bad.cause, file=name, line=first_bad.line)
    if not has_text:
        raise InputError('found no objects with text, such as [{"text": "..."}]', file=name)
    return Table(name, list(columns.values()), source)


def for_each_record(path: Path, name: str, add: Callable[[dict[str, Any]], None]) -> None:
    """Call `add` on each object. The first error ends the reading, and gets its file and line."""
    with open_text(path, name) as file:
        for row in _records(file):
            if isinstance(row, BadRow):
                raise InputError(row.cause, line=row.line)
            try:
                add(row.values)
            except InputError as error:
                raise error.at(None, row.line) from None


def read_records(reading: Reading, file: File, add: Callable[[dict[str, Any]], None]) -> None:
    """Call `add` on each object. An error leaves out that object alone."""
    with reading.open(file) as text:
        for row in _records(text):
            if isinstance(row, BadRow):
                reading.bad_record(row.line, row.cause)
            else:
                with reading.record(row.line):
                    add(row.values)


def json_objects(file: File, encoding: str) -> Iterator[dict[str, Any]]:
    """The objects that can be read, for a reader that surveys a file before it reads it."""
    with open_text(file.path, file.name, encoding) as text:
        yield from (row.values for row in _records(text) if isinstance(row, Row))


def json_values(file: TextIO) -> Iterator[tuple[int, Any]]:
    """The items of an array, or the lines of JSON Lines, each with its line.

    A line that is not JSON comes as an InputError. In an array it is raised, since nothing tells
    where the next item begins.
    """
    start = file.read(_CHUNK).lstrip()
    file.seek(0)
    if (start.startswith("[") and not _TEXT_FIRST.match(start)) or _INDENTED_OBJECT.match(start):
        yield from _Stream(file).items()
        return
    for line, source in filled_lines(file):
        try:
            yield line, parse_json(source)
        except InputError as error:
            yield line, error


def _records(file: TextIO) -> Iterator[Row | BadRow]:
    for line, value in json_values(file):
        if isinstance(value, dict):
            yield Row(line, value)
        else:
            yield BadRow(
                line, value.cause if isinstance(value, InputError) else "not a JSON object"
            )


class _Stream:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._decoder = json.JSONDecoder()
        self._text = ""
        self._position = 0
        self._line = 1

    def items(self) -> Iterator[tuple[int, Any]]:
        """The items of an array, or objects that follow each other, each with its line."""
        while self._peek():
            if not self._take("["):
                yield self._line, self._value()
                continue
            while not self._take("]"):
                yield self._line, self._value()
                if not self._take(",") and self._peek() != "]":
                    raise InputError('not valid JSON (expecting "," or "]")', line=self._line)

    def _value(self) -> Any:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                line = self._line + self._text.count("\n", self._position, error.pos)
                if (
                    len(self._text) - self._position > limits.RECORD_CHARACTERS
                    or not self._read_more()
                ):
                    raise json_error(error).at(None, line) from None
            except (ValueError, RecursionError) as error:
                raise json_error(error).at(None, self._line) from None
            else:
                if end < len(self._text) or not self._read_more():  # a number may go on
                    self._advance(end)
                    return value

    def _take(self, character: str) -> bool:
        found = self._peek() == character
        self._position += found
        return found

    def _peek(self) -> str:
        while True:
            if space := _SPACE.match(self._text, self._position):
                self._advance(space.end())
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def _advance(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        more = self._file.read(max(_CHUNK, len(self._text) - self._position))
        if more:
            self._text, self._position = self._text[self._position :] + more, 0
            check_json_size(self._text)
        return bool(more)
