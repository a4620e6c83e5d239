"""Who belongs to a project, and the links that let them in."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotation_platform.db.locks import locked
from annotation_platform.projects import audit
from annotation_platform.projects.accounts import create_account
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Invitation, Member, Project, Role, User
from annotation_platform.projects.tokens import digest, new_token

INVITATION_LIFETIME = timedelta(days=14)
_SPENT = "This invitation was used, was withdrawn or has expired. Ask for a new one."


@transaction.atomic
def invite(project: Project, actor: User, *, role: str, note: str = "") -> tuple[Invitation, str]:
    """Create an invitation, and return it with the token of its link, which is not stored."""
    token = new_token()
    invitation = Invitation(
        project=project,
        role=role,
        note=note,
        token_digest=digest(token),
        created_by=actor,
        expires_at=timezone.now() + INVITATION_LIFETIME,
    )
    invitation.full_clean()
    invitation.save()
    audit.record(project, actor, "invitation made", role=role)
    return invitation, token


@transaction.atomic
def withdraw_invitation(invitation: Invitation, actor: User) -> None:
    audit.record(invitation.project, actor, "invitation withdrawn", role=invitation.role)
    invitation.delete()


def open_invitation(token: str) -> Invitation:
    valid = Invitation.objects.filter(token_digest=digest(token), expires_at__gt=timezone.now())
    if (invitation := valid.select_related("project").first()) is None:
        raise Refusal(_SPENT)
    return invitation


@transaction.atomic
def accept_invitation(token: str, user: User) -> Member:
    invitation = open_invitation(token)
    project = locked(invitation.project)
    if project.members.filter(user=user).exists():
        raise Refusal("You are a member already. The link stays valid for someone else.")
    deleted, _ = Invitation.objects.filter(pk=invitation.pk).delete()
    if not deleted:
        raise Refusal(_SPENT)
    project.former_members.remove(user)
    audit.record(project, user, "member joined", role=invitation.role)
    return project.members.create(user=user, role=invitation.role)


@transaction.atomic
def join_with_new_account(token: str, *, email: str, name: str, password: str) -> Member:
    open_invitation(token)
    return accept_invitation(token, create_account(email=email, name=name, password=password))


@transaction.atomic
def change_role(member: Member, actor: User, *, role: str, seen: str | None = None) -> Member:
    locked(member.project)
    member = locked(member)
    member.require_seen(f"the role of {member.user}", seen, {"role": role})
    if role != Role.LEAD:
        _step_down(member)
    member.role = role
    member.full_clean()
    member.save(update_fields=["role"])
    audit.record(member.project, actor, "role changed", member=member.user.name, role=role)
    return member


@transaction.atomic
def end_membership(member: Member, actor: User) -> None:
    """A part of `workflows.dismissal.remove_member`, which also takes their HITs away."""
    _step_down(member)
    audit.record(member.project, actor, "member removed", member=member.user.name)
    member.project.former_members.add(member.user)
    member.delete()


def _step_down(member: Member) -> None:
    project = locked(member.project)
    if not project.members.filter(role=Role.LEAD).exclude(pk=member.pk).exists():
        raise Refusal("A project needs a lead. Make someone else lead first.")
    # Or a former lead could come back through a link of their own.
    project.invitations.filter(created_by=member.user).delete()
