"""Zip archives, which may unpack to far more than they weigh."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from annotation_platform.spans import limits
from annotation_platform.spans.errors import InputError

_HARMLESS_BYTES = 50_000_000
_HIGHEST_RATIO = 100
_MOST_MEMBERS = 250_000


def most_unpacked_bytes(path: Path) -> int:
    return min(4 * limits.UPLOAD_BYTES, max(_HARMLESS_BYTES, _HIGHEST_RATIO * path.stat().st_size))


def unpacked_bytes(path: Path) -> int:
    """As an archive states it. Any other file has its own size."""
    try:
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError):
        return path.stat().st_size


@contextmanager
def open_archive(path: Path, name: str, kind: str = "zip archive") -> Iterator[zipfile.ZipFile]:
    allowed = most_unpacked_bytes(path)
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if len(members) > _MOST_MEMBERS:
                raise InputError(f"the {kind} has more than {_MOST_MEMBERS:,} files", file=name)
            size = sum(member.file_size for member in members)
            if size > allowed:
                raise InputError(
                    f"the {kind} unpacks to {size // 10**6:,} MB; "
                    f"the limit for a file of its size is {allowed // 10**6:,} MB",
                    file=name,
                )
            if any(member.flag_bits & 1 for member in members):
                raise InputError(f"the {kind} is locked with a password", file=name)
            if not all(map(_is_readable, members)):
                raise zipfile.BadZipFile
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError):
        raise InputError(f"this is not a readable {kind}", file=name) from None


def _is_readable(member: zipfile.ZipInfo) -> bool:
    """Other methods of compression unpack a block whole, whatever size the archive states."""
    is_bounded = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    return is_bounded and member.header_offset >= 0
