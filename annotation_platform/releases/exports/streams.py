"""Text and zip files as streams of bytes."""

from collections.abc import Iterable, Iterator

from zipstream import ZIP_DEFLATED, ZipStream

Download = tuple[str, Iterator[bytes]]
"""The ending of the file's name, and its content."""

_CHUNK_BYTES = 1 << 16


def encoded(pieces: Iterable[str]) -> Iterator[bytes]:
    return _gathered(piece.encode() for piece in pieces)


def zipped(files: Iterable[tuple[str, bytes | Iterator[bytes]]]) -> Download:
    """Each file is sent before the next is asked for."""

    def pieces() -> Iterator[bytes]:
        archive = ZipStream(compress_type=ZIP_DEFLATED, compress_level=1)
        for name, content in files:
            archive.add(content, name)
            yield from archive.all_files()
        yield from archive.footer()

    return "zip", _gathered(pieces())


def _gathered(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The server makes a system call for each chunk, so small ones are slow."""
    buffer = bytearray()
    for piece in pieces:
        buffer += piece
        if len(buffer) >= _CHUNK_BYTES:
            yield bytes(buffer)
            buffer.clear()
    yield bytes(buffer)
