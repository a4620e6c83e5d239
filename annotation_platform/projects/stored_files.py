"""Files in Django's storage, which is a folder or an S3 bucket."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.files.storage import FileSystemStorage, Storage
from django.db.models.fields.files import FieldFile

from annotation_platform.projects.errors import Refusal


@contextmanager
def local_path(file: FieldFile) -> Iterator[Path]:
    """A path on this machine for a stored file, valid until the block ends."""
    if not file.storage.exists(str(file.name)):
        raise Refusal("The file is not in the storage. All processes must share one storage.")
    if isinstance(file.storage, FileSystemStorage):
        yield Path(file.path)
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        with file.storage.open(str(file.name)) as stored, copy.open("wb") as local:
            shutil.copyfileobj(stored, local)
        yield copy


def names_below(storage: Storage, prefix: str = "") -> Iterator[str]:
    """The names of all files below `prefix`, at any depth. A `prefix` ends in a slash."""
    try:
        folders, files = storage.listdir(prefix)
    except FileNotFoundError:  # a folder is made with its first file
        return
    yield from (prefix + name for name in sorted(files))
    for folder in sorted(folders):
        yield from names_below(storage, f"{prefix}{folder}/")
