"""Who did what. Written in the transaction of the change itself."""

from annotation_platform.projects.models import AuditEntry, Project, User


def record(project: Project, actor: User | None, action: str, **detail: object) -> None:
    """`actor` is None where a rule acted. Name annotators by id: their identity can be erased."""
    AuditEntry.objects.create(project=project, actor=actor, action=action, detail=detail)
