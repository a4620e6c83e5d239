"""A listing's text is frozen once anything points into it."""

from django.db.models import Exists, ForeignObjectRel, OuterRef, Q, QuerySet

from annotation_platform.corpus.changes import require_no_change
from annotation_platform.corpus.models import Listing
from annotation_platform.db.locks import locked
from annotation_platform.projects.models import Project


def is_frozen() -> Q:
    """A filter for listings whose text must not change, because any later table refers to them."""
    frozen = Q(pk__in=[])
    for relation in Listing._meta.get_fields(include_hidden=True):
        if not isinstance(relation, ForeignObjectRel):
            continue
        table = relation.related_model
        if not isinstance(table, str) and table._meta.app_label != Listing._meta.app_label:
            pointers = table._base_manager.filter(**{relation.field.name: OuterRef("pk")})
            frozen |= Q(Exists(pointers))
    return frozen


def hold_texts(project: Project) -> None:
    """Keep cleaning out until the transaction ends. Call it before reading a text to point into."""
    locked(project)
    require_no_change(project)


def is_cleaned(project: Project) -> bool:
    return project.cleanings.exclude(applied_at=None).exists()


def awaiting_cleaning(project: Project) -> QuerySet[Listing]:
    """The listings that cleaning has not looked at yet, in a project that is cleaned."""
    last = project.cleanings.exclude(applied_at=None).first()
    if last is None:
        return project.listings.none()
    return project.listings.filter(pk__gt=last.last_listing, cleaned_digest="")
