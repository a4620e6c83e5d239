"""The files that a user gave: one alone, or those of a folder or a zip archive."""

import os
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from tempfile import TemporaryDirectory

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.reading.archives import open_archive

# Endings that a set of files has beside its data, and that therefore do not tell its format.
_ACCOMPANYING = ("md", "conf", "log", "pdf")
_WORKBOOK_PART = "[Content_Types].xml"


@dataclass
class File:
    """`name` is what the user calls it, and `relative` is its path within the folder or archive."""

    name: str
    relative: PurePosixPath
    size: int
    fetch: Callable[[], Path]

    @classmethod
    def at(cls, path: Path, name: str | None = None) -> "File":
        name = name or str(path)
        return cls(name, PurePosixPath(Path(name).name), path.stat().st_size, lambda: path)

    @cached_property
    def path(self) -> Path:
        """A member of an archive is unpacked when it is first needed."""
        return self.fetch()

    @property
    def stem(self) -> str:
        return self.relative.stem

    @property
    def ending(self) -> str:
        return self.relative.suffix.lower().removeprefix(".")


@dataclass
class Source:
    name: str
    files: list[File]
    is_folder: bool
    """Whether the files came in a folder or an archive, even if there is only one."""

    def ending_in(self, *endings: str) -> list[File]:
        return [file for file in self.files if file.ending in endings]

    @cached_property
    def main_files(self) -> list[File]:
        """Those with the ending that holds most of the bytes."""
        sizes: Counter[str] = Counter()
        for file in self.files:
            sizes[file.ending] += file.size
        return self.ending_in(max(sizes, key=lambda each: (each not in _ACCOMPANYING, sizes[each])))


@contextmanager
def open_source(path: Path, name: str) -> Iterator[Source]:
    """Hidden files, and what macOS adds to an archive, are not among the files."""
    if not path.exists():
        raise InputError("there is no such file or folder", file=name)
    if path.is_dir():
        yield _folder(name, _files_below(path, name))
    elif not path.is_file():  # a pipe can be read only once, and readers look before they read
        with TemporaryDirectory() as scratch, path.open("rb") as pipe:
            with Path(scratch, "piped").open("wb") as copy:
                copyfileobj(pipe, copy)
            yield Source(name, [File.at(Path(scratch, "piped"), name)], False)
    elif zipfile.is_zipfile(path) and not name.lower().endswith((".xlsx", ".xlsm")):
        with TemporaryDirectory() as scratch, open_archive(path, name) as archive:
            if _WORKBOOK_PART in archive.namelist():
                yield Source(name, [File.at(path, name)], False)
            else:
                yield _folder(name, _members(archive, name, Path(scratch)))
    else:
        yield Source(name, [File.at(path, name)], False)


def _folder(name: str, files: Iterator[File]) -> Source:
    found = sorted(files, key=lambda file: file.relative.parts)
    if not found:
        raise InputError("there is no file in it", file=name)
    return Source(name, found, True)


def _files_below(folder: Path, name: str) -> Iterator[File]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [each for each in folders if not _is_hidden(each)]
        within = PurePosixPath(*Path(parent).relative_to(folder).parts)
        for each in names:
            if not _is_hidden(each) and (path := Path(parent, each)).is_file():
                shown = f"{name}/{within / each}"
                yield File(shown, within / each, path.stat().st_size, partial(Path, path))


def _members(archive: zipfile.ZipFile, name: str, scratch: Path) -> Iterator[File]:
    def unpack(member: zipfile.ZipInfo, target: Path) -> Path:
        with archive.open(member) as packed, target.open("wb") as file:
            copyfileobj(packed, file)
        return target

    for number, member in enumerate(archive.infolist()):
        relative = PurePosixPath(member.filename.replace("\\", "/"))
        if relative.name and not member.is_dir() and not any(map(_is_hidden, relative.parts)):
            # The target has a number for a name, so no member can choose where it lands.
            fetch = partial(unpack, member, scratch / str(number))
            yield File(f"{name}/{relative}", relative, member.file_size, fetch)


def _is_hidden(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name != "..")
