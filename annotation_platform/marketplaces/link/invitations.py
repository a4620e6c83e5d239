"""Invitations to work: each admits the first person who takes a HIT with it."""

from collections.abc import Sequence

from django.db import transaction

from annotation_platform.crowd.admission import NoWork
from annotation_platform.crowd.models import Annotator, Batch, Identity
from annotation_platform.marketplaces.models import WorkInvitation
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.locks import locked
from annotation_platform.projects.models import User
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.text import check_text

MOST_AT_ONCE = 1000
_NAME_CHARACTERS = 100


def needs_invitation(batch: Batch) -> bool:
    return bool(batch.options.get("invitation_only"))


@transaction.atomic
def invite_annotators(
    batch: Batch, actor: User, *, names: Sequence[str] = (), count: int = 0
) -> list[WorkInvitation]:
    """One for each name, and `count` more without one."""
    if not needs_invitation(batch):
        raise Refusal("This batch does not ask for invitations.")
    names = [check_text(name.strip(), "a name", _NAME_CHARACTERS) for name in names if name.strip()]
    if count < 0 or not 0 < len(names) + count <= MOST_AT_ONCE:
        raise InputError(f"Give names or a number, for 1 to {MOST_AT_ONCE:,} invitations.")
    made = WorkInvitation.objects.bulk_create(
        WorkInvitation(batch=batch, name=name) for name in [*names, *[""] * count]
    )
    audit.record(batch.project, actor, "annotators invited", batch=batch.pk, count=len(made))
    return made


@transaction.atomic
def revoke_invitation(invitation: WorkInvitation, actor: User) -> None:
    """Whoever has used it gets no further HIT. Their work and pay stay."""
    batch = invitation.batch
    audit.record(batch.project, actor, "work invitation revoked", invitation=invitation.pk)
    invitation.delete()


@transaction.atomic
def redeem(batch: Batch, annotator: Annotator, token: str) -> None:
    locked(annotator)  # two tabs of one person use up one invitation
    if batch.invitations.filter(annotator=annotator).exists():
        return
    usable = batch.invitations.filter(annotator=None).select_for_update(no_key=True)
    invitation = usable.filter(token=token).first() if token.isprintable() else None
    if invitation is None:
        raise NoWork(
            "This batch needs an invitation that nobody else has used. If you have used yours, "
            "go on in the same browser."
        )
    Identity.objects.filter(annotator=annotator, name="").update(name=invitation.name)
    invitation.annotator, invitation.name = annotator, ""
    invitation.save()
