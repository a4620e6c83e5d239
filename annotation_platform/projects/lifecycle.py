"""Making and renaming projects."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction

from annotation_platform.db.locks import locked
from annotation_platform.projects import audit
from annotation_platform.projects.access import may_create_projects
from annotation_platform.projects.labels import ensure_labels, import_labels
from annotation_platform.projects.models import Project, Role, User


@transaction.atomic
def create_project(
    actor: User, *, name: str, description: str = "", labels: Iterable[str] = (), **label_list: Any
) -> Project:
    """`labels` are bare names. `label_list` is a text or a file, as `import_labels` takes it."""
    if not may_create_projects(actor):
        raise PermissionDenied("Only the operator and project leads can start a project.")
    project = Project(name=name, description=description)
    project.full_clean()
    project.save()
    project.members.create(user=actor, role=Role.LEAD)
    audit.record(project, actor, "project created", name=name)
    ensure_labels(project, actor, labels)
    if label_list.get("text") or label_list.get("file"):
        import_labels(project, actor, **label_list)
    return project


@transaction.atomic
def update_project(
    project: Project, actor: User, *, seen: str | None = None, **changes: object
) -> Project:
    project = locked(project)
    project.require_seen("the project", seen, changes)
    for field, value in changes.items():
        setattr(project, field, value)
    project.full_clean()
    project.save(update_fields=list(changes))
    audit.record(project, actor, "project changed", **changes)
    return project
