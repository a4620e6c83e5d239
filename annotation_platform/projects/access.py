"""The one door into a project. Everything else is looked up through the project it returns."""

from django.core.exceptions import PermissionDenied
from django.shortcuts import get_object_or_404

from annotation_platform.projects.models import Member, Role, User


def require_member(user: User, project_id: int, role: Role) -> Member:
    """Find the user's membership. To an outsider, a project looks like one that does not exist."""
    members = Member.objects.select_related("project", "user")
    member = get_object_or_404(members, user=user, project_id=project_id)
    if not member.acts_as(role):
        raise PermissionDenied(f"This needs the role of {role}; yours is {member.role}.")
    return member


def may_create_projects(user: User) -> bool:
    return user.is_operator or user.memberships.filter(role=Role.LEAD).exists()
