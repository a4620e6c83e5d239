"""Who did what. Written in the transaction of the change itself."""

from annotation_platform.projects.models import AuditEntry, Project, User


def record(project: Project, actor: User | None, action: str, **detail: object) -> None:
    """Write to the audit log. `actor` is None for a rule. Name annotators by id, for erasure."""
    AuditEntry.objects.create(project=project, actor=actor, action=action, detail=detail)
