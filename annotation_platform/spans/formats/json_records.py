"""Objects from a JSON array or from JSON Lines, read a piece at a time."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from annotation_platform.spans import limits
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.files import open_text
from annotation_platform.spans.formats.json_lines import (
    check_json_size,
    filled_lines,
    json_error,
    parse_object,
)
from annotation_platform.spans.formats.table import BadRow, Row, Table, column_key, is_blank
from annotation_platform.spans.formats.values import storable

_CHUNK = 1 << 16
_SAMPLE_RECORDS = 1_000
_SPACE = re.compile(r"[ \t\r\n]*")
_INDENTED_OBJECT = re.compile(r'\{\s*\n\s*"')


def open_records(path: Path, name: str) -> Table:
    """The columns are the keys of the first thousand objects."""
    size = path.stat().st_size

    def source() -> Iterator[tuple[Row | BadRow, float]]:
        with open_text(path, name) as file:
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


def _records(file: TextIO) -> Iterator[Row | BadRow]:
    start = file.read(_CHUNK).lstrip()
    file.seek(0)
    if start.startswith("[") or _INDENTED_OBJECT.match(start):
        for line, value in _Stream(file).items():
            yield Row(line, value) if isinstance(value, dict) else BadRow(line, "not a JSON object")
        return
    for line, source in filled_lines(file):
        try:
            yield Row(line, parse_object(source))
        except InputError as error:
            yield BadRow(line, error.cause)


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
