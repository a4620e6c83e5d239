"""Our own link: anyone who has it can work, with or without an account."""

from dataclasses import dataclass

from django.shortcuts import get_object_or_404

from annotation_platform.crowd.annotators import annotator_for, find_annotator
from annotation_platform.crowd.leases import claim_hit
from annotation_platform.crowd.models import Annotator, Assignment, Batch
from annotation_platform.projects.models import User
from annotation_platform.projects.tokens import digest


@dataclass(frozen=True)
class Visitor:
    """Someone at the link: a secret that their browser or program keeps, and perhaps an account."""

    secret: str
    user: User | None = None


def batch_at_link(token: str) -> Batch:
    hidden = [Batch.State.DRAFT, Batch.State.IMPORTED]
    published = Batch.objects.exclude(state__in=hidden).select_related("project")
    return get_object_or_404(published, token=token)


def assignment_at_link(token: str) -> Assignment:
    """The token is the permission: only the annotator was ever given it."""
    return get_object_or_404(Assignment.objects.select_related("batch", "hit"), token=token)


def known_annotator(batch: Batch, visitor: Visitor) -> Annotator | None:
    source, key, _ = _identity(batch, visitor)
    return find_annotator(batch.project, source, key)


def claim_at_link(batch: Batch, visitor: Visitor) -> Assignment:
    source, key, name = _identity(batch, visitor)
    return claim_hit(batch, annotator_for(batch.project, source, key, name=name))


def _identity(batch: Batch, visitor: Visitor) -> tuple[str, str, str]:
    """Members work under their name on any device. To other projects they are strangers."""
    user = visitor.user
    if user and batch.project.members.filter(user=user).exists():
        return "member", str(user.pk), user.name
    return "link", digest(visitor.secret), ""
