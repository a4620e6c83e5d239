"""A look at the start of a file, by which a format recognises its own."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.files import open_text
from annotation_platform.spans.formats.common.json_records import json_values
from annotation_platform.spans.formats.reading.options import ReadOptions
from annotation_platform.spans.formats.reading.sources import File, Source
from annotation_platform.spans.formats.tables.opening import open_rows
from annotation_platform.spans.formats.tables.table import Row, column_key

_CHARACTERS = 1 << 16
_RECORDS = 200
_JSON_START = re.compile(r'\s*[\[{]\s*[\[{"]')


class Sample:
    """Of several files it is the largest main one. What cannot be read counts as not there."""

    def __init__(self, source: Source, options: ReadOptions, file: File | None = None) -> None:
        self.source, self.options = source, options
        self.file = file or max(source.main_files, key=lambda each: each.size)

    @cached_property
    def head(self) -> str:
        with suppress(InputError), open_text(self.file.path, None, self.options.encoding) as text:
            return text.read(_CHARACTERS)
        return ""

    @cached_property
    def lines(self) -> list[str]:
        """The whole lines of `head` that are not blank."""
        lines = self.head.replace("\r", "\n").split("\n")
        return [
            line for line in lines[: -1 if len(self.head) == _CHARACTERS else None] if line.strip()
        ]

    @cached_property
    def values(self) -> list[Any]:
        """The first items of a JSON array, or the first lines of JSON Lines."""
        found: list[Any] = []
        if self.head.lstrip().startswith(("{", "[")):
            with (
                suppress(InputError),
                open_text(self.file.path, None, self.options.encoding) as text,
            ):
                found.extend(value for _, value in islice(json_values(text), _RECORDS))
        return [value for value in found if not isinstance(value, InputError)]

    @property
    def objects(self) -> Iterator[dict[str, Any]]:
        return (value for value in self.values if isinstance(value, dict))

    @cached_property
    def columns(self) -> list[str]:
        """The header of a CSV file or a workbook."""
        return self._table[0]

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        return self._table[1]

    def has_columns(self, *names: str) -> bool:
        return set(map(column_key, names)) <= set(map(column_key, self.columns))

    @cached_property
    def _table(self) -> tuple[list[str], list[dict[str, Any]]]:
        if not self.values and not _JSON_START.match(self.head):
            with suppress(InputError):
                table = open_rows(self.file, self.options)
                rows = islice(table.rows(), _RECORDS)
                return table.columns, [row.values for row in rows if isinstance(row, Row)]
        return [], []
