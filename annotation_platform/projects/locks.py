"""Row locks, for use inside a transaction."""

from typing import TypeVar

from django.db.models import Model

M = TypeVar("M", bound=Model)


def locked(row: M) -> M:
    """A fresh copy of `row` that nobody else can change until the transaction ends."""
    # no_key lets others go on inserting rows that point at this one.
    return type(row)._base_manager.select_for_update(no_key=True).get(pk=row.pk)
