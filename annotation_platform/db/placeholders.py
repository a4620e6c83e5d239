"""What a prepared query is built with, and the proof that this changes nothing about the query."""

import sys
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone
from itertools import count, islice
from typing import Any, NamedTuple, NoReturn

from django.db.models.expressions import RawSQL

from annotation_platform.db.statements import Parameter

_SOME_TIME = datetime(2001, 2, 3, 4, 5, 6, 789, timezone(timedelta(hours=5)))
_ONLY_INTO_THE_QUERY = (
    "A prepared function can only put a positional argument into its query. To test or convert a "
    "value, make it a keyword argument, or do that before the call."
)


class Misuse(TypeError):
    """The prepared query could give other rows than the same queryset would."""


class Shape(NamedTuple):
    """All that the SQL may depend on of one argument."""

    types: tuple[type, ...]
    is_collection: bool


class Placeholder(RawSQL):
    """Stands for an argument whose value is not known yet, so nothing can be decided by it."""

    def __bool__(self) -> bool:
        _refuse_unless_django_asks()
        return True

    def __eq__(self, other: object) -> bool:
        _refuse_unless_django_asks()
        return super().__eq__(other)

    def __hash__(self) -> int:
        return super().__hash__()

    def __str__(self) -> NoReturn:
        raise Misuse(_ONLY_INTO_THE_QUERY)

    __len__ = __int__ = __str__


def _refuse_unless_django_asks() -> None:
    """Django itself tests and compares every expression, to tell it from None and from ""."""
    if not sys._getframe(2).f_globals["__name__"].startswith("django."):
        raise Misuse(_ONLY_INTO_THE_QUERY)


def placeholders(shapes: Sequence[Shape]) -> list[Any]:
    parameters = map(Parameter, count())
    groups = (list(islice(parameters, len(shape.types))) for shape in shapes)
    return [Placeholder(", ".join("%s" for _ in each), each) if each else [] for each in groups]


def samples(shapes: Sequence[Shape]) -> list[Any]:
    """Arguments of these shapes, chosen so that a field or lookup that converts changes them."""
    numbers: Iterator[int] = count(10_007)
    groups = [[_sample(kind, next(numbers)) for kind in shape.types] for shape in shapes]
    return [
        group if shape.is_collection else group[0]
        for group, shape in zip(groups, shapes, strict=True)
    ]


def _sample(kind: type, number: int) -> object:
    if issubclass(kind, str):
        return f" {number}% Mixed_Case "
    if issubclass(kind, datetime):
        return _SOME_TIME + timedelta(seconds=number)
    if kind is float:
        return number + 0.5
    if issubclass(kind, int) and kind is not bool:
        return number
    raise Misuse(
        f"A prepared function takes numbers, texts, times and collections of them, not "
        f"{kind.__name__}. Make this one a keyword argument."
    )
