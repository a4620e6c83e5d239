"""The interface that every kind of machine has."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from django.core.files import File

from annotation_platform.crowd.models import Machine
from annotation_platform.projects.models import Job
from annotation_platform.spans import limits
from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.span import Spans


class Prepared(NamedTuple):
    description: str
    content: dict[str, Any]
    labels: list[str] | None = None
    """None where only loading it can tell."""
    report: dict[str, Any] | None = None
    """On the file that it was read from, if any."""


class Loaded(NamedTuple):
    labels: Sequence[str]
    predict: Callable[[Sequence[Document]], Sequence[Spans | None]]
    """Documents are named by external id. None means "did not look"."""


@dataclass(frozen=True)
class MachineKind:
    name: str
    title: str
    summary: str
    inputs: tuple[str, ...]
    prepare: Callable[..., Prepared]
    """Takes the project, the actor and those of `inputs` that were given, and checks them."""
    load: Callable[[dict[str, Any]], Loaded]
    """Takes the prepared content, in a background job."""
    queue: Callable[[Machine], str] = lambda machine: Job.Queue.DEFAULT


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
