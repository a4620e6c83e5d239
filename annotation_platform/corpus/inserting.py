"""Inserting an import's rows. `bulk_create` spends most of its time on objects and on SQL text."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models, transaction

from annotation_platform.corpus.chunks import chunks


def insert_rows(common: models.Model, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Each row has a value for each of the fields in `names`. Its others are those of `common`."""
    database, table = connections[DEFAULT_DB_ALIAS], common._meta
    fields = {field.attname: field for field in table.concrete_fields if not field.primary_key}
    varying = [fields.pop(name) for name in names]
    shared = [
        field.get_db_prep_save(getattr(common, name), database) for name, field in fields.items()
    ]
    columns, quoted = [*varying, *fields.values()], database.ops.quote_name
    listed = ", ".join(quoted(str(field.column)) for field in columns)
    start = f"INSERT INTO {quoted(table.db_table)} ({listed}) VALUES "
    places = f"({', '.join(['%s'] * len(columns))})"

    def prepared(row: Sequence[Any]) -> list[Any]:
        pairs = zip(varying, row, strict=True)
        return [field.get_db_prep_save(value, database) for field, value in pairs] + shared

    for chunk in chunks(map(prepared, rows)):
        # Many rows a statement: `executemany` would ask PostgreSQL once for each.
        most = database.ops.bulk_batch_size(columns, chunk)
        with transaction.atomic(), database.cursor() as cursor:
            for some in chunks(chunk, most):
                cursor.execute(start + ", ".join([places] * len(some)), list(chain(*some)))
