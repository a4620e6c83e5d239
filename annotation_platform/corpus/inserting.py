"""Inserting an import's rows. `bulk_create` spends most of its time on objects and on SQL text."""

from collections.abc import Iterable, Sequence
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
    quoted = database.ops.quote_name
    columns = [quoted(str(field.column)) for field in [*varying, *fields.values()]]
    statement = (
        f"INSERT INTO {quoted(table.db_table)} ({', '.join(columns)}) "
        f"VALUES ({', '.join(['%s'] * len(columns))})"
    )

    def prepared(row: Sequence[Any]) -> list[Any]:
        pairs = zip(varying, row, strict=True)
        return [field.get_db_prep_save(value, database) for field, value in pairs] + shared

    for chunk in chunks(map(prepared, rows)):
        with transaction.atomic(), database.cursor() as cursor:
            cursor.executemany(statement, chunk)
