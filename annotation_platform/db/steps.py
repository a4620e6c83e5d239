"""Long writes, cut into short transactions where they would keep everyone else from writing."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from django.db import connection, transaction
from django.db.models import SET_NULL, Model, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete

Steps = Iterator[None]
"""A generator that writes, and yields wherever its transaction may end and another begin."""

SECONDS_AT_A_TIME = 0.2
_DELETED_AT_ONCE = 500


def write_in_steps(steps: Steps, check_in: Callable[[], None] = lambda: None) -> None:
    """On SQLite, others write between the transactions, and a failure undoes only the last one.

    On PostgreSQL all steps share one transaction, which holds up only those who want its rows.
    `check_in` is called before each commit, and may raise to prevent it.
    """
    may_pause, is_done = connection.vendor == "sqlite" and not connection.in_atomic_block, False
    while not is_done:
        with transaction.atomic():
            deadline = time.monotonic() + SECONDS_AT_A_TIME
            is_done = not any(may_pause and time.monotonic() >= deadline for _ in steps)
            check_in()


def deleting(rows: QuerySet[Any], *, sparing: Collection[type[Model]] = ()) -> Steps:
    """Delete the rows and all that points at them, even what would protect them.

    The rows of the `sparing` models go only at the last moment, with the row that they point at.
    """
    table = rows.model._base_manager
    relations: Iterable[Any] = get_candidate_relations_to_delete(rows.model._meta)
    pointers = [
        relation
        for relation in relations
        if relation.on_delete is not SET_NULL and relation.related_model not in sparing
    ]
    ids = list(rows.order_by().values_list("pk", flat=True))
    for first in range(0, len(ids), _DELETED_AT_ONCE):
        some = ids[first : first + _DELETED_AT_ONCE]
        for relation in pointers:
            lookup = {f"{relation.field.name}__in": some}
            pointing = relation.related_model._base_manager.filter(**lookup)
            yield from deleting(pointing, sparing=sparing)
        yield
        table.filter(pk__in=some).only("pk").delete()
