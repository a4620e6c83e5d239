"""Folders in Django's file storage, which may be S3, while the engine works on a local disk.

A manifest maps each path within a folder to a stored name. A stored file never changes, so a
manifest that was committed is whole, wherever its writer died.
"""

import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.stored_files import names_below
from annotation_platform.projects.tokens import new_token

Manifest = Mapping[str, str]


class Mirror:
    """A local folder that starts as `manifest` left it, and knows what has changed since."""

    def __init__(self, folder: Path, storage_folder: str, manifest: Manifest) -> None:
        self.folder, self._storage_folder = folder, storage_folder
        fetch(manifest, folder)
        self._stored = {(path, _version(folder / path)): name for path, name in manifest.items()}

    def store(self) -> dict[str, str]:
        """Upload what is new or changed. Nothing may write to the folder meanwhile."""
        present = {}
        for file in sorted(filter(Path.is_file, self.folder.rglob("*"))):
            key = file.relative_to(self.folder).as_posix(), _version(file)
            present[key] = self._stored.get(key) or self._upload(file)
        self._stored = present
        return {path: name for (path, _), name in present.items()}

    def _upload(self, file: Path) -> str:
        with file.open("rb") as content:
            return default_storage.save(f"{self._storage_folder}/{new_token()}", File(content))


def fetch(manifest: Manifest, folder: Path) -> None:
    for path, name in manifest.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        with open_stored(name) as stored, (folder / path).open("wb") as copy:
            shutil.copyfileobj(stored, copy)


def open_stored(name: str) -> IO[bytes]:
    try:
        return default_storage.open(name)
    except FileNotFoundError:
        raise Refusal(
            f"The file storage has no {name}. The site and every worker must share one storage."
        ) from None


def stored_names(storage_folder: str) -> list[str]:
    return list(names_below(default_storage, f"{storage_folder}/"))


def delete_stored(names: Collection[str], *, keep: Collection[str] = ()) -> None:
    for name in set(names) - set(keep):
        default_storage.delete(name)


@contextmanager
def scratch(purpose: str = "") -> Iterator[Path]:
    """A scratch folder inside the data folder, since the system's temporary one may be memory.

    What a killed attempt at the same `purpose` left is deleted first.
    """
    root = settings.DATA_DIR / "scratch"
    root.mkdir(exist_ok=True)
    if purpose:
        clear_scratch(purpose)
    with TemporaryDirectory(
        prefix=f"{purpose or 'copy'}.", dir=root, ignore_cleanup_errors=True
    ) as folder:
        yield Path(folder)


def clear_scratch(purposes: str) -> None:
    """Delete the scratch folders that killed attempts left. `purposes` is a glob pattern."""
    for left in settings.DATA_DIR.glob(f"scratch/{purposes}.*"):
        shutil.rmtree(left, ignore_errors=True)


def _version(file: Path) -> tuple[int, int, int]:
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
