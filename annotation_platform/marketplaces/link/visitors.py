"""Who is at the link, with or without an account."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404

from annotation_platform.crowd.admission import NoWork, give_consent
from annotation_platform.crowd.annotators import MEMBER, annotator_for, find_annotator
from annotation_platform.crowd.leases import claim_hit
from annotation_platform.crowd.models import Annotator, Assignment, Batch, Identity
from annotation_platform.marketplaces.link.invitations import needs_invitation, redeem
from annotation_platform.marketplaces.link.panels import PANEL, panel_key, parameter_of
from annotation_platform.projects import rate_limits
from annotation_platform.projects.models import User
from annotation_platform.projects.prepared import first, prepared
from annotation_platform.projects.tokens import digest

LINK = "link"


@dataclass(frozen=True)
class Visitor:
    """Someone at the link: a secret that their browser or program keeps, and perhaps an account."""

    secret: str
    address: str
    user: User | None = None
    participant: str = ""
    """Their id at the panel that sent them."""
    invitation: str = ""


def batch_at_link(token: str) -> Batch:
    if (batch := first(_published_at(token))) is None:
        raise Http404("No batch has this link.")
    return batch


def assignment_at_link(token: str, *, to_show: bool = False) -> Assignment:
    """The token is the permission: only the annotator was ever given it."""
    if (assignment := first(_assignments_at(token, to_show=to_show))) is None:
        raise Http404("No assignment has this link.")
    return assignment


def known_annotator(batch: Batch, visitor: Visitor) -> Annotator | None:
    if key := panel_key(batch, visitor.participant):
        return find_annotator(batch.project, PANEL, key)
    member = _member(batch, visitor)
    by_account = member and find_annotator(batch.project, MEMBER, str(member.pk))
    return by_account or find_annotator(batch.project, LINK, digest(visitor.secret))


def annotator_at_link(batch: Batch, visitor: Visitor) -> Annotator:
    """Members work under their name on any device. To other projects they are strangers."""
    if key := panel_key(batch, visitor.participant):
        return _stranger(batch, visitor, PANEL, key, name=visitor.participant.strip())
    if (member := _member(batch, visitor)) is None:
        return _stranger(batch, visitor, LINK, digest(visitor.secret))
    if find_annotator(batch.project, MEMBER, str(member.pk)) is None:
        # Someone who worked before they logged in stays one annotator.
        Identity.objects.filter(
            project=batch.project, source=LINK, key=digest(visitor.secret)
        ).update(source=MEMBER, key=str(member.pk), name=member.name)
    return annotator_for(batch.project, MEMBER, str(member.pk), name=member.name)


def claim_at_link(batch: Batch, visitor: Visitor, *, consents: bool = False) -> Assignment:
    is_stranger = _member(batch, visitor) is None
    if is_stranger and parameter_of(batch) and not panel_key(batch, visitor.participant):
        raise NoWork("This link lacks your participant id. Open it from the site that sent you.")
    if is_stranger and needs_invitation(batch):
        with transaction.atomic():  # someone who is turned away leaves no annotator behind
            annotator = annotator_at_link(batch, visitor)
            redeem(batch, annotator, visitor.invitation)
    else:
        annotator = annotator_at_link(batch, visitor)
    if consents:
        give_consent(annotator)
    return claim_hit(batch, annotator)


def _stranger(batch: Batch, visitor: Visitor, source: str, key: str, name: str = "") -> Annotator:
    if annotator := find_annotator(batch.project, source, key):
        return annotator
    rate_limits.new_annotators(visitor.address).spend()
    return annotator_for(batch.project, source, key, name=name)


def _member(batch: Batch, visitor: Visitor) -> User | None:
    user = visitor.user
    return user if user and batch.project.members.filter(user=user).exists() else None


@prepared
def _published_at(token: str) -> QuerySet[Batch]:
    hidden = [Batch.State.DRAFT, Batch.State.IMPORTED]
    published = Batch.objects.exclude(state__in=hidden).select_related("project")
    return published.filter(token=token, marketplace=Batch.Marketplace.LINK)


@prepared
def _assignments_at(token: str, *, to_show: bool) -> QuerySet[Assignment]:
    rows = Assignment.objects.filter(token=token)
    return rows.select_related("batch__guideline", "hit", "annotator") if to_show else rows
