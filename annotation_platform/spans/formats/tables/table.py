"""A table of named columns, whichever kind of file it came from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.reading_report import Effect, Place, Report


class Row(NamedTuple):
    line: int
    values: dict[str, Any]


class BadRow(NamedTuple):
    line: int
    cause: str


class Aside(NamedTuple):
    """Something in a table's file that is not among its rows, or that a person should check."""

    effect: Effect
    kind: str
    line: int | None
    detail: str = ""


@dataclass(slots=True)
class Table:
    """`name` is the user's name for the file; `progress` is the fraction that `rows` has read."""

    name: str
    columns: list[str]
    source: Callable[[], Iterator[tuple[Row | BadRow | Aside, float]]]
    sheets: list[str] = field(default_factory=list)
    progress: float = 0.0
    report: Report = field(default_factory=Report)
    """What the last call of `rows` passed over, such as titles and other sheets."""

    def rows(self) -> Iterator[Row | BadRow]:
        """Every row that is not empty. Each call starts at the top."""
        self.progress, self.report = 0.0, Report()
        for row, self.progress in self.source():  # noqa: B020
            if isinstance(row, Aside):
                self.report.add(row.effect, row.kind, Place(self.name, row.line, row.detail))
            else:
                yield row
        self.progress = 1.0

    def column(self, wanted: str) -> str:
        """The column that a user means by `wanted`."""
        found = find_column(self.columns, wanted)
        if found is None:
            raise InputError(
                f"there is no column {wanted!r}; the columns are {listed(self.columns)}",
                file=self.name,
            )
        return found


def column_key(name: object) -> str:
    """A column's name without what people vary: case, spaces and underscores."""
    return "".join(str(name).casefold().replace("_", " ").split())


def find_column(columns: Iterable[str], *wanted: str) -> str | None:
    """The column for the first of `wanted` that has one. An exact match comes first."""
    names = list(columns)
    if wanted and wanted[0] in names:
        return wanted[0]
    by_key = {column_key(name): name for name in reversed(names)}
    for name in wanted:
        if name in names:
            return name
        if column_key(name) in by_key:
            return by_key[column_key(name)]
    return None


def listed(names: Iterable[str], most: int = 20) -> str:
    shown = [repr(name[:60]) for name in names]
    return ", ".join(shown[:most]) + (" and more" if len(shown) > most else "")


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
