"""The full report of an Appen (CrowdFlower) job that verifies candidates: one row a judgment."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from annotation_platform.spans import limits
from annotation_platform.spans.dataset import Dataset, Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.values import parse_id, parse_listing_text, storable
from annotation_platform.spans.formats.reading.offsets import place_spans
from annotation_platform.spans.formats.reading.rule import Author, Reading
from annotation_platform.spans.formats.reading.sample import Sample
from annotation_platform.spans.formats.reading.sources import File
from annotation_platform.spans.formats.tables.header import TEXT_NAMES
from annotation_platform.spans.formats.tables.opening import open_rows, read_rows
from annotation_platform.spans.formats.tables.table import Table, column_key, find_column, listed
from annotation_platform.spans.formats.tokens.tags import UNTYPED
from annotation_platform.spans.span import spans_to_json
from annotation_platform.spans.text import check_text
from annotation_platform.spans.verifying.judgments import Candidate, Judgment, Unit

_CANDIDATE_COLUMN = re.compile(r"alternative[ _]?(\d+)", re.IGNORECASE)
_TYPE_COLUMN = re.compile(r"alternative[ _]?(\d+)[ _]1", re.IGNORECASE)
_CANDIDATE = re.compile(r"(.*)__(\d{1,9})__(\d{1,9})", re.DOTALL)
_PLACE = re.compile(r"__(\d{1,9})__(\d{1,9})(?![\d_])")
_TAINTED = {
    "true": True,
    "1": True,
    "yes": True,
    "false": False,
    "0": False,
    "no": False,
    "": False,
}


class Report(NamedTuple):
    """A document for each unit. `judgments` leaves out those that Appen marked as tainted."""

    dataset: Dataset
    judgments: list[Judgment]


class _Columns:
    def __init__(self, table: Table, text_column: str | None) -> None:
        names = table.columns
        self.unit, self.worker = table.column("_unit_id"), table.column("_worker_id")
        self.selection = table.column("entity_selection")
        self.tainted = find_column(names, "_tainted") or ""
        text = table.column(text_column) if text_column else find_column(names, *TEXT_NAMES)
        if text is None:
            raise InputError(f"name the text column: {listed(names)}", file=table.name)
        self.text = text
        self.candidates = _numbered(names, _CANDIDATE_COLUMN)
        self.types = _numbered(names, _TYPE_COLUMN)
        read = {self.unit, self.worker, self.selection, self.tainted, text}
        read |= {*self.candidates.values(), *self.types.values()}
        # Appen's own columns begin with an underscore, and some say where the worker lives.
        self.metadata = [name for name in names if name not in read and not name.startswith("_")]


def recognises(sample: Sample) -> bool:
    return sample.has_columns("_unit_id", "_worker_id", "entity_selection")


def read(reading: Reading, file: File) -> None:
    _read_judgments(reading, file)


def read_report(path: Path, name: str) -> Report:
    dataset = Dataset()
    reading = Reading(dataset, name)
    judgments = _read_judgments(reading, File.at(path, name))
    reading.finish()
    return Report(dataset, judgments)


def _read_judgments(reading: Reading, file: File) -> list[Judgment]:
    """Units of one text stay apart: whoever judged one of them did not look at the others."""
    table = open_rows(file, reading.options, "_unit_id")
    columns = _Columns(table, reading.options.text_column)
    judgments = []
    units: dict[str, Unit] = {}

    def add(values: dict[str, Any]) -> None:
        row = {name: str(cell) for name, cell in values.items()}
        judgment, tainted = _judgment(reading, row, columns), _is_tainted(row, columns)
        unit = judgment.unit
        if units.setdefault(unit.document, unit) != unit:
            raise InputError(f"the unit {unit.document!r} had other candidates before")
        document = reading.add_document(_document(unit, row, columns))
        author = Author(judgment.annotator, rejected=tainted)
        reading.add_spans(document, spans_to_json(judgment.spans()), author, exact=True)
        if not tainted:
            judgments.append(judgment)

    read_rows(reading, table, add)
    return judgments


def _numbered(names: list[str], pattern: re.Pattern[str]) -> dict[str, str]:
    return {found[1]: name for name in names if (found := pattern.fullmatch(name))}


def _document(unit: Unit, row: Mapping[str, str], columns: _Columns) -> Document:
    metadata: dict[str, Any] = {name: row[name] for name in columns.metadata if row[name].strip()}
    metadata["candidates"] = [each._asdict() for each in unit.candidates]
    return Document(unit.document, row[columns.text], metadata=storable(metadata))


def _judgment(reading: Reading, row: Mapping[str, str], columns: _Columns) -> Judgment:
    text = parse_listing_text(row[columns.text])
    placed: dict[Candidate, Candidate] = {}
    types: dict[Candidate, tuple[str, ...]] = {}
    for number, column in columns.candidates.items():
        if row[column].strip():
            given, candidate = _candidate(reading, row[column], text)
            placed[given] = candidate
            types[candidate] = _types(row.get(columns.types.get(number, ""), ""))
    if not types:
        raise InputError("there is no candidate in the columns alternative1, alternative2, ...")
    selection = _chosen(row[columns.selection])
    if unknown := selection - placed.keys():
        start, end = min(unknown)
        raise InputError(f"the selection {start}-{end} is not among the unit's candidates")
    chosen = frozenset(placed[each] for each in selection)
    types |= {each: (UNTYPED,) for each in chosen if not types[each]}
    unit = Unit(parse_id(row[columns.unit].strip(), "the _unit_id"), tuple(sorted(types)))
    return Judgment(unit, parse_id(row[columns.worker].strip(), "the _worker_id"), chosen, types)


def _candidate(reading: Reading, cell: str, text: str) -> tuple[Candidate, Candidate]:
    """As its offsets give it, and where its words are."""
    found = _CANDIDATE.fullmatch(cell.strip())
    if found is None or not found[1].strip():
        raise InputError(f"a candidate must read words__start__end, not {cell[:60]!r}")
    start, end = int(found[2]), int(found[3])
    raw = {"start": start, "end": end, "text": found[1], "label": UNTYPED}
    (span,), remarks = place_spans(text, [raw])
    reading.add_remarks(remarks)
    return Candidate(start, end), Candidate(span.start, span.end)


def _chosen(cell: str) -> frozenset[Candidate]:
    chosen = frozenset(Candidate(int(start), int(end)) for start, end in _PLACE.findall(cell))
    if not chosen and column_key(cell) not in ("", "none"):
        raise InputError(f"a selection must read words__start__end or none, not {cell[:60]!r}")
    return chosen


def _types(cell: str) -> tuple[str, ...]:
    labels = {label.strip() for label in re.split(r"[\r\n|]", cell)} - {""}
    return tuple(check_text(label, "a type", limits.LABEL_CHARACTERS) for label in sorted(labels))


def _is_tainted(row: Mapping[str, str], columns: _Columns) -> bool:
    cell = row.get(columns.tainted, "")
    if column_key(cell) not in _TAINTED:
        raise InputError(f"_tainted must be true or false, not {cell[:60]!r}")
    return _TAINTED[column_key(cell)]
