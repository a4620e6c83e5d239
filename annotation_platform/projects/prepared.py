"""Queries that are compiled once, for code that runs on every claim or submit.

Building a query, compiling it and planning it cost several times as much as running it. So a
decorated function is called once, with placeholders for its positional arguments, and its SQL is
kept. Those are ids, texts, counts, times or collections of them, which no field converts, and the
function may only put them into its query. Keyword arguments come as they are, and each
combination of them is compiled apart.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import cache, wraps
from itertools import count, islice
from typing import Any, NamedTuple, ParamSpec, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import connection, transaction
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.query import (  # type: ignore[attr-defined]
    FlatValuesListIterable,
    get_related_populators,
)
from django.db.models.sql import UpdateQuery

from annotation_platform.projects.statements import Parameter, Statement

P = ParamSpec("P")
Row = TypeVar("Row")

_LONGEST_COLLECTION = 50  # each length needs SQL of its own


class Update(NamedTuple):
    rows: QuerySet[Any]
    """Filtered without a join."""
    changes: dict[str, Any]

    def run(self) -> int:
        return self.rows.update(**self.changes)


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """For models, `select_related` and `values_list`. The call returns the rows."""
    return _compiled_once(build, _reader, run_plainly=list, nothing=list)


def prepared_update(build: Callable[P, Update]) -> Callable[P, int]:
    """The call returns how many rows matched."""
    return _compiled_once(build, _writer, run_plainly=Update.run, nothing=int)


def save_fields(row: Model, names: Sequence[str]) -> None:
    """As `row.save(update_fields=names)`, for fields that hold no JSON."""
    fields: list[Any] = [row._meta.get_field(name) for name in names]
    values = [field.get_prep_value(getattr(row, field.attname)) for field in fields]
    _save(row.pk, *values, model=type(row), names=tuple(names))


def insert_all(rows: Sequence[Model]) -> None:
    """As `bulk_create`, for a few rows of one model. They do not learn their ids."""
    if not rows:
        return
    fields, statement = _inserter(type(rows[0]), len(rows))
    with transaction.mark_for_rollback_on_error(), connection.cursor() as cursor:
        values = [
            field.get_db_prep_save(field.pre_save(row, add=True), cursor.db)
            for row in rows
            for field in fields
        ]
        statement.execute(cursor, values)


def first(rows: Sequence[Row]) -> Row | None:
    return rows[0] if rows else None


def _compiled_once(
    build: Callable[..., Any],
    compile_query: Callable[[Any], Callable[[list[Any]], Any]],
    run_plainly: Callable[[Any], Any],
    nothing: Callable[[], Any],
) -> Callable[..., Any]:
    @cache
    def compiled(lengths: tuple[int | None, ...], **variant: Hashable) -> Callable[..., Any]:
        parameters = map(Parameter, count())
        query = build(*(_placeholder(length, parameters) for length in lengths), **variant)
        try:
            return compile_query(query)
        except EmptyResultSet:
            return lambda _: nothing()

    @wraps(build)
    def run(*arguments: Any, **variant: Hashable) -> Any:
        lengths = tuple(len(each) if _is_collection(each) else None for each in arguments)
        if max(filter(None, lengths), default=0) > _LONGEST_COLLECTION:
            return run_plainly(build(*arguments, **variant))
        groups = (each if _is_collection(each) else [each] for each in arguments)
        return compiled(lengths, **variant)([value for group in groups for value in group])

    return run


def _is_collection(argument: object) -> bool:
    return isinstance(argument, Collection) and not isinstance(argument, str)


def _placeholder(length: int | None, parameters: Iterator[Parameter]) -> RawSQL | list[Any]:
    taken = list(islice(parameters, 1 if length is None else length))
    return RawSQL(", ".join("%s" for _ in taken), taken) if taken else []


def _reader(rows: QuerySet[Any]) -> Callable[[list[Any]], list[Any]]:
    compiler = rows.query.get_compiler(rows.db)
    statement = Statement(*compiler.as_sql())
    converters = compiler.get_converters([column for column, *_ in compiler.select])
    shape = _row_shape(rows, compiler)

    def read(values: list[Any]) -> list[Any]:
        if rows.query.select_for_update and not connection.in_atomic_block:
            raise transaction.TransactionManagementError("A row lock needs a transaction.")
        with connection.cursor() as cursor:
            statement.execute(cursor, values)
            return [shape(row) for row in compiler.apply_converters(cursor.fetchall(), converters)]

    return read


def _row_shape(rows: QuerySet[Any], compiler: Any) -> Callable[[Sequence[Any]], Any]:
    if rows._iterable_class is FlatValuesListIterable:
        return lambda row: row[0]
    if rows.query.selected:
        return tuple
    own = compiler.klass_info["select_fields"]
    names = [compiler.select[position][0].target.attname for position in own]
    related = get_related_populators(compiler.klass_info, compiler.select, rows.db)
    model, database = rows.model, rows.db

    def instance(row: Sequence[Any]) -> Model:
        made: Model = model.from_db(database, names, [row[position] for position in own])
        for populator in related:
            populator.populate(row, made)
        return made

    return instance


def _writer(update: Update) -> Callable[[list[Any]], int]:
    query: Any = update.rows.query.chain(UpdateQuery)
    query.add_update_values(update.changes)
    statement = Statement(*query.get_compiler(update.rows.db).as_sql())

    def write(values: list[Any]) -> int:
        with transaction.mark_for_rollback_on_error(), connection.cursor() as cursor:
            statement.execute(cursor, values)
            return int(cursor.rowcount)

    return write


@prepared_update
def _save(pk: int, *values: object, model: type[Model], names: tuple[str, ...]) -> Update:
    return Update(model._base_manager.filter(pk=pk), dict(zip(names, values, strict=True)))


@cache
def _inserter(model: type[Model], rows: int) -> tuple[list[Any], Statement]:
    quoted = connection.ops.quote_name
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns = ", ".join(quoted(str(field.column)) for field in fields)
    values = ", ".join([f"({', '.join('%s' for _ in fields)})"] * rows)
    sql = f"INSERT INTO {quoted(model._meta.db_table)} ({columns}) VALUES {values}"
    return fields, Statement(sql, [Parameter(n) for n in range(rows * len(fields))])
