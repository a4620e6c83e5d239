"""Inserting many rows. `bulk_create` spends most of its time on objects and on SQL text."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models, transaction

from annotation_platform.db.chunks import chunks


def insert_rows(
    common: models.Model,
    names: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    plain: bool = False,
) -> None:
    """Each row has a value for each of the fields in `names`. Its others are those of `common`.

    `plain` rows need no converting: they hold Python's own text, numbers and booleans, and JSON as
    its text.
    """
    database, table = connections[DEFAULT_DB_ALIAS], common._meta
    fields = {field.attname: field for field in table.concrete_fields if not field.primary_key}
    varying: list[Any] = [fields.pop(name) for name in names]
    shared = [
        field.get_db_prep_save(getattr(common, name), database) for name, field in fields.items()
    ]
    quoted = database.ops.quote_name
    listed = ", ".join(quoted(str(field.column)) for field in [*varying, *fields.values()])
    # Both databases call the columns of VALUES so. What the rows share is sent only once.
    casts = [f"CAST(column{n} AS {f.cast_db_type(database)})" for n, f in enumerate(varying, 1)]
    selected = ", ".join(casts + ["%s"] * len(shared))
    start = f"INSERT INTO {quoted(table.db_table)} ({listed}) SELECT {selected} FROM"
    places = f"({', '.join(['%s'] * len(varying))})"

    def converted(row: Sequence[Any]) -> list[Any]:
        pairs = zip(varying, row, strict=True)
        return [field.get_db_prep_save(value, database) for field, value in pairs]

    for chunk in chunks(rows if plain else map(converted, rows)):
        # Many rows a statement: `executemany` would ask PostgreSQL once for each. Counting a
        # field twice leaves room for the shared values under SQLite's limit.
        most = database.ops.bulk_batch_size([*varying, varying[0]], chunk)
        with transaction.atomic(savepoint=False), database.cursor() as cursor:
            for some in chunks(chunk, most):
                values = ", ".join([places] * len(some))
                cursor.execute(f"{start} (VALUES {values}) AS given", list(chain(shared, *some)))
