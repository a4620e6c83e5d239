"""Named pools of annotators, to invite some back or keep others out across batches."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Q

from annotation_platform.crowd.models import Annotator, Pool
from annotation_platform.db.locks import locked
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Project, User
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.text import check_text

NAME_CHARACTERS = 100


@transaction.atomic
def create_pool(project: Project, actor: User, *, name: str) -> Pool:
    name = check_text(name, "a pool's name", NAME_CHARACTERS).strip()
    if not name:
        raise InputError("Give the pool a name.")
    if locked(project).pools.filter(name__iexact=name).exists():
        raise Refusal(f"There is already a pool called “{name}”.")
    pool = project.pools.create(name=name)
    audit.record(project, actor, "pool created", pool=pool.pk, name=name)
    return pool


@transaction.atomic
def delete_pool(pool: Pool, actor: User) -> None:
    if batch := pool.project.batches.filter(Q(only_pool=pool) | Q(barred_pool=pool)).first():
        raise Refusal(f"The batch “{batch}” uses this pool.")
    audit.record(pool.project, actor, "pool deleted", pool=pool.pk, name=pool.name)
    pool.delete()


@transaction.atomic
def add_to_pool(pool: Pool, actor: User, *, annotators: Collection[Annotator]) -> Pool:
    ids = _ids(pool, annotators)
    pool.annotators.add(*ids)
    audit.record(pool.project, actor, "added to pool", pool=pool.pk, annotators=ids)
    return pool


@transaction.atomic
def remove_from_pool(pool: Pool, actor: User, *, annotators: Collection[Annotator]) -> Pool:
    ids = _ids(pool, annotators)
    pool.annotators.remove(*ids)
    audit.record(pool.project, actor, "removed from pool", pool=pool.pk, annotators=ids)
    return pool


def _ids(pool: Pool, annotators: Collection[Annotator]) -> list[int]:
    if not annotators or any(each.project_id != pool.project_id for each in annotators):
        raise InputError("Choose at least one annotator of this project.")
    return sorted({each.pk for each in annotators})
