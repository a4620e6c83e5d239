"""SQL that is run again and again. PostgreSQL keeps its plan for as long as the connection."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4
from weakref import WeakSet

from django.db import connection
from django.db.backends.utils import CursorWrapper
from psycopg2.extensions import AsIs


@dataclass(frozen=True)
class Parameter:
    """Stands for one of the values that a statement is executed with."""

    position: int


class Statement:
    def __init__(self, sql: str, params: Sequence[object]) -> None:
        """Each of `params` is a constant or a `Parameter`."""
        self._sql, self._params = sql, params
        self._used = sorted({p.position for p in params if isinstance(p, Parameter)})
        # Not a count: behind a pooler, it could name another process's statement and run that.
        self._name = f"crowdspan_{uuid4().hex}"
        self._known_to: WeakSet[object] = WeakSet()

    def execute(self, cursor: CursorWrapper, values: Sequence[Any]) -> None:
        used = {n: cursor.db.ops.adapt_unknown_value(values[n]) for n in self._used}
        if cursor.db.vendor != "postgresql":
            cursor.execute(self._sql, self._filled(used))
            return
        if cursor.db.connection not in self._known_to:
            self._prepare(cursor)
        arguments = f"({', '.join('%s' for _ in used)})" if used else ""
        cursor.execute(f"EXECUTE {self._name}{arguments}", list(used.values()))

    def filled_in(self, values: Sequence[Any]) -> tuple[str, list[Any]]:
        """For comparing statements. Brackets are left out, as Django puts a placeholder in them."""
        adapted = map(connection.ops.adapt_unknown_value, values)
        params = self._filled(dict(enumerate(adapted)))
        # Two of psycopg2's wrappers around the same JSON are not equal, but their texts are.
        return self._sql.replace("(", "").replace(")", ""), [*map(str, params)]

    def _prepare(self, cursor: CursorWrapper) -> None:
        """Constants are written out, so that the plan can use partial indexes."""
        numbered = self._filled({n: AsIs(f"${number}") for number, n in enumerate(self._used, 1)})
        with cursor.db.wrap_database_errors:  # on the driver's cursor: it is no query of a page
            cursor.cursor.execute(f"PREPARE {self._name} AS {self._sql}", numbered)
        self._known_to.add(cursor.db.connection)

    def _filled(self, values: Mapping[int, Any]) -> list[Any]:
        return [values[p.position] if isinstance(p, Parameter) else p for p in self._params]
