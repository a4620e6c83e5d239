"""Row locks, for use inside a transaction."""

from typing import Any, TypeVar

from django.db.models import Model, QuerySet

from annotation_platform.db.prepared import first, prepared

M = TypeVar("M", bound=Model)


def locked(row: M) -> M:
    """A fresh copy of `row` that nobody else can change until the transaction ends."""
    model: Any = type(row)
    fresh: M | None = first(_lock(row.pk, model=model))
    if fresh is None:
        raise model.DoesNotExist(f"{model.__name__} {row.pk} no longer exists.")
    return fresh


@prepared
def _lock(pk: int, *, model: type[M]) -> QuerySet[M]:
    # no_key lets others go on inserting rows that point at this one.
    return model._base_manager.select_for_update(no_key=True).filter(pk=pk).order_by()
