"""Opening users' files, and writing ours whole or not at all."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from annotation_platform.spans import limits
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.reading.options import codec_of


class _BoundedLines(io.TextIOWrapper):
    """A file with no line ends would otherwise be read whole."""

    def __next__(self) -> str:  # type: ignore[override]
        line = self.readline(limits.RECORD_CHARACTERS + 1)
        if not line:
            raise StopIteration
        if len(line) > limits.RECORD_CHARACTERS:
            raise InputError(f"a line has more than {limits.RECORD_CHARACTERS:,} characters")
        return line


@contextmanager
def open_text(path: Path, name: str | None = None, encoding: str = "") -> Iterator[TextIO]:
    """The file as text, line ends untouched. An InputError raised inside gets the file's name."""
    codec = codec_of(encoding)
    try:
        with _BoundedLines(path.open("rb"), encoding=codec, newline="") as file:
            yield file
    except UnicodeError:
        raise InputError(
            f"the file is not {encoding or 'UTF-8'} text; name its encoding (--encoding, or "
            "Encoding on the page), or save it as UTF-8. Excel's plain CSV is windows-1252",
            file=name or str(path),
        ) from None
    except InputError as error:
        raise error.at(name or str(path)) from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` once the block has ended without an error."""
    if path.is_dir():
        raise InputError("this is a folder; name a file to write", file=str(path))
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.urandom(8).hex()}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def write_text(path: Path) -> Iterator[TextIO]:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        yield file
