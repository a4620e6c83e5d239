"""The interface that every kind of machine has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from annotation_platform.crowd.models import Machine
from annotation_platform.projects.models import Job
from annotation_platform.spans.dataset import Document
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
