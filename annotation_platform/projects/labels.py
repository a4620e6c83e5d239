"""A project's labels. Spans and batches keep their own copy, so no change here reaches back."""

import string
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.core.files import File
from django.db import transaction

from annotation_platform.db.locks import locked
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Label, Project, User
from annotation_platform.projects.uploads import on_disk
from annotation_platform.spans import limits
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.label_lists import parse_labels, read_labels

KEYS = "1234567890" + string.ascii_lowercase
PALETTE_SIZE = 32
"""Eight colours in four patterns, as static/editor/labels.css draws them."""
GREY = 7
"""The place in the palette for a label that the project does not have."""


class ImportedLabels(NamedTuple):
    added: list[str]
    described: list[str]
    unchanged: list[str]


@transaction.atomic
def add_label(
    project: Project, actor: User | None, *, name: str, description: str = "", key: str = ""
) -> Label:
    """Add a label. Without a `key`, it gets the first keyboard key that is free."""
    others = list(locked(project).labels.all())
    if len(others) >= limits.LABELS:
        raise Refusal(f"A project can have {limits.LABELS} labels at most.")
    if any(other.name == name for other in others):
        raise Refusal(f"The label “{name}” exists already.")
    keys, colors = {other.key for other in others}, [other.color for other in others]
    label = Label(
        project=project,
        name=name,
        description=description,
        key=key.lower() or next((free for free in KEYS if free not in keys), ""),
        color=min(range(PALETTE_SIZE), key=colors.count),
    )
    _save(label)
    audit.record(project, actor, "label added", name=name)
    return label


def import_labels(
    project: Project,
    actor: User,
    *,
    text: str = "",
    file: "File[Any] | None" = None,
    encoding: str = "",
) -> ImportedLabels:
    """Add all the labels of a list or, if it has any fault, none.

    A label that exists already, in any letter case, only gains a description that it lacked.
    """
    if bool(text.strip()) == (file is not None):
        raise InputError("Type the labels or choose a file: one of the two.")
    if file is None:
        listed = parse_labels(text)
    else:
        with on_disk(file) as path:
            listed = read_labels(path, file.name or "", encoding=encoding)
    result = ImportedLabels([], [], [])
    with transaction.atomic():
        by_name = {label.name: label for label in locked(project).labels.all()}
        in_any_case = {name.casefold(): label for name, label in by_name.items()}
        for name, description in listed.items():
            label = by_name.get(name) or in_any_case.get(name.casefold())
            if label is None:
                add_label(project, actor, name=name, description=description)
                result.added.append(name)
            elif description and not label.description:
                update_label(label, actor, description=description)
                result.described.append(label.name)
            else:
                result.unchanged.append(label.name)
    return result


def ensure_labels(project: Project, actor: User | None, names: Iterable[str]) -> None:
    known = set(project.labels.values_list("name", flat=True))
    for name in dict.fromkeys(names):
        if name not in known:
            add_label(project, actor, name=name)


@transaction.atomic
def update_label(
    label: Label,
    actor: User,
    *,
    description: str | None = None,
    key: str | None = None,
    seen: str | None = None,
) -> Label:
    """Change the given parts of a label."""
    locked(label.project)
    label = locked(label)
    description = label.description if description is None else description
    key = label.key if key is None else key.lower()
    label.require_seen(f"the label “{label}”", seen, {"description": description, "key": key})
    label.description, label.key = description, key
    _save(label)
    audit.record(label.project, actor, "label changed", name=label.name)
    return label


@transaction.atomic
def remove_label(label: Label, actor: User) -> None:
    audit.record(label.project, actor, "label removed", name=label.name)
    label.delete()


def label_snapshot(project: Project) -> list[dict[str, Any]]:
    """The labels as the span editor takes them."""
    return [dict(row) for row in project.labels.values("name", "description", "key", "color")]


def _save(label: Label) -> None:
    label.clean_fields()
    if label.key not in KEYS:
        raise Refusal("A label's key is a digit or a letter from a to z.")
    rivals = label.project.labels.exclude(pk=label.pk).filter(key=label.key)
    if label.key and (rival := rivals.first()):
        raise Refusal(f"The key {label.key} belongs to “{rival}”.")
    label.save()
