"""Handing an uploaded file to a reader that takes a path."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.files import File

from annotation_platform.spans import limits
from annotation_platform.spans.errors import InputError


@contextmanager
def on_disk(file: "File[Any]") -> Iterator[Path]:
    """An upload as a path, for as long as it is read."""
    if file.size > limits.UPLOAD_BYTES:
        cause = f"larger than the limit of {limits.UPLOAD_BYTES // 10**6} MB"
        raise InputError(cause, file=file.name)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        file.seek(0)
        with path.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        yield path
