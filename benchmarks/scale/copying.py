"""Writing rows past the models: COPY on PostgreSQL, one prepared INSERT on SQLite."""

import csv
import json
import tempfile
from collections.abc import Iterable, Sequence
from typing import Any

from django.core.management.color import no_style
from django.db import connection
from django.db.models import JSONField, Max, Model

_NULL = r"\N"


def copy(model: type[Model], names: str, rows: Iterable[Sequence[Any]], **same: Any) -> int:
    """Returns the first id; the rest follow it. JSON comes as text, and nothing is checked.

    Each row holds the fields in `names`. The others take `same`, or else their defaults.
    """
    first = (model._base_manager.aggregate(last=Max("pk"))["last"] or 0) + 1
    own = [model._meta.pk, *map(model._meta.get_field, names.split())]
    others = [field for field in model._meta.concrete_fields if field not in own]
    sample = model(**same)
    shared = [_stored(field, field.pre_save(sample, add=True)) for field in others]
    table, columns = model._meta.db_table, [f'"{field.column}"' for field in (*own, *others)]
    target = f"{table} ({', '.join(columns)})"
    whole = ((pk, *row, *shared) for pk, row in enumerate(rows, first))
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            marks = ", ".join(["%s"] * len(columns))
            cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", whole)
            return first
        with tempfile.TemporaryFile("w+", newline="") as file:
            csv.writer(file).writerows([_NULL if v is None else v for v in row] for row in whole)
            file.seek(0)
            cursor.execute("SET session_replication_role = replica")  # skips the foreign keys
            cursor.copy_expert(f"COPY {target} FROM STDIN (FORMAT csv, NULL '{_NULL}')", file)
            cursor.execute("RESET session_replication_role")
        for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)
    return first


def _stored(field: Any, value: Any) -> Any:
    if isinstance(field, JSONField) and value is not None:
        return json.dumps(value)
    return field.get_db_prep_save(value, connection)
