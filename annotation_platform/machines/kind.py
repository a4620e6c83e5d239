"""The interface that every kind of machine has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django import forms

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
    inputs: Mapping[str, forms.Field]
    """The page and the API ask for these. A choice of rows is narrowed to the project."""
    prepare: Callable[..., Prepared]
    """Takes the project, the actor and those of `inputs` that were given, and checks them."""
    load: Callable[[dict[str, Any]], Loaded]
    """Takes the prepared content, in a background job."""
    queue: Callable[[Machine], str] = lambda machine: Job.Queue.DEFAULT


def model_field(example: str, **options: Any) -> forms.CharField:
    where = "or the full path of a folder on the training worker"
    help_text = f"Its name on the hub, such as {example}, {where}."
    return forms.CharField(max_length=500, help_text=help_text, **options)
