"""Documents kept in a temporary file, so that reading a large upload holds few texts in memory."""

import json
import os
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO

from annotation_platform.spans.dataset import Document


@contextmanager
def spooled_documents() -> Iterator[MutableMapping[str, Document]]:
    """By id and in order, like a dict, until the block ends."""
    with TemporaryFile() as file:
        yield _Spool(file)


class _Spool(MutableMapping[str, Document]):
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets: dict[str, int] = {}

    def __setitem__(self, key: str, document: Document) -> None:
        line = json.dumps([document.id, document.text, document.title, dict(document.metadata)])
        self._offsets[key] = self._file.seek(0, os.SEEK_END)
        self._file.write(f"{line}\n".encode())

    def __getitem__(self, key: str) -> Document:
        self._file.seek(self._offsets[key])
        return Document(*json.loads(self._file.readline().decode()))

    def __delitem__(self, key: str) -> None:
        del self._offsets[key]

    def __contains__(self, key: object) -> bool:
        return key in self._offsets

    def __iter__(self) -> Iterator[str]:
        return iter(self._offsets)

    def __len__(self) -> int:
        return len(self._offsets)
