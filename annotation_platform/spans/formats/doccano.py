"""doccano's sequence labelling exports: JSON Lines, a JSON array, or a zip of one file a user."""

import zipfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from annotation_platform.spans.dataset import Answer, Dataset, Document, Fillable
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.archives import unpacked
from annotation_platform.spans.formats.json_lines import write_json_lines
from annotation_platform.spans.formats.json_records import for_each_record
from annotation_platform.spans.formats.losses import Losses
from annotation_platform.spans.formats.span_sets import (
    add_document,
    parse_browser_spans,
)
from annotation_platform.spans.formats.table import find_column, listed
from annotation_platform.spans.formats.values import (
    document_from,
    document_record,
    parse_id,
)
from annotation_platform.spans.span import Spans, parse_spans
from annotation_platform.spans.tokens import tokenize
from annotation_platform.spans.utf16 import Utf16

Json = dict[str, Any]

_SPAN_KEYS = ("entities", "label", "labels", "annotations")
# Marks the lines we write whose offsets could be read in two ways.
_CODE_POINTS = "offsets_count_code_points"
_MACHINE = "annotator_is_machine"
# doccano reads a key that only some lines have as NaN on the others, which it cannot store. So a
# key that any line has is on all, with this value where it has none. A null label is no answer.
_UNSET = {"title": "", "metadata": {}, "username": "", _CODE_POINTS: False, _MACHINE: False}


def read(dataset: Fillable, path: Path, name: str, text_column: str | None) -> None:
    if zipfile.is_zipfile(path):
        with unpacked(path, name, lambda file: file.endswith((".jsonl", ".json"))) as folder:
            for file in sorted(folder.iterdir()):
                _read_file(dataset, file, f"{name}/{file.name}", text_column)
    else:
        _read_file(dataset, path, name, text_column)


def write(dataset: Dataset, path: Path, losses: Losses) -> None:
    """A line for each document with its reference; without a reference, one for each answer."""
    answers = {} if dataset.reference else dataset.counted_answers()
    written = [answer for given in answers.values() for answer in given]
    losses.note("answers left out", len(dataset.answers) - len(written))
    losses.note(
        "answers written without their comment or time",
        sum(bool(answer.comment) or answer.seconds is not None for answer in written),
    )

    def lines(document: Document) -> list[Json]:
        line = document_record(document)
        if Utf16(document.text).length != len(document.text):
            line[_CODE_POINTS] = True
        if document.id in dataset.reference:
            return [{**line, "label": dataset.reference[document.id]}]
        given = answers.get(document.id, [])
        return [line | _answer_keys(answer) for answer in given] or [line | {"label": None}]

    every = [line for each in dataset.documents.values() for line in lines(each)]
    unset = {key: value for key, value in _UNSET.items() if any(key in line for line in every)}
    write_json_lines(
        path, (line | {k: v for k, v in unset.items() if k not in line} for line in every)
    )


def _answer_keys(answer: Answer) -> Json:
    keys = {"label": answer.spans, "username": answer.annotator}
    return keys | {_MACHINE: True} if answer.machine else keys


def _read_file(dataset: Fillable, path: Path, name: str, text_column: str | None) -> None:
    stem = Path(name).stem
    unnamed_sets: Counter[str] = Counter()

    def add(line: Json) -> None:
        text_key = find_column(line, *([text_column] if text_column else ["text", "data"]))
        if text_key is None:
            raise InputError(f"name the text column, one of {listed(line)}")
        text = line.pop(text_key)
        key = line.pop("id", line.pop("doc_id", f"{stem}-{len(dataset.documents) + 1}"))
        user, certain = line.pop("username", None), line.pop(_CODE_POINTS, False)
        machine, items = line.pop(_MACHINE, False) is True, _pop_spans(line)
        document = document_from(key, text, {k: v for k, v in line.items() if v not in ([], {})})
        add_document(dataset, document)
        if items is None:
            return
        if user is None:
            unnamed_sets[document.id] += 1
            user = stem if unnamed_sets[document.id] == 1 else f"{stem}-{unnamed_sets[document.id]}"
        by_user: dict[str, list[Json]] = {}
        for item in items or [{}]:
            spans = by_user.setdefault(parse_id(item.get("user", user), "the user"), [])
            spans.extend([item] if item else [])
        for annotator, raw in by_user.items():
            found = parse_spans(raw, len(text)) if certain else _spans(raw, text)
            dataset.answers.append(Answer(document.id, annotator, found, machine=machine))

    for_each_record(path, name, add)


def _pop_spans(line: Json) -> list[Json] | None:
    """None where the line has no key for spans, or null under it: nobody has annotated it."""
    keys = [key for name in _SPAN_KEYS if (key := find_column(line, name))]
    if not keys:
        return None
    key = next((key for key in keys if line[key]), keys[0])
    if (items := line.pop(key)) is None:
        return None
    if not isinstance(items, list):
        raise InputError(f'"{key}" must be a list of [start, end, label]')
    return [_span(item, key) for item in items]


def _span(item: object, key: str) -> Json:
    if isinstance(item, list) and len(item) == 3:
        item = dict(zip(("start", "end", "label"), item, strict=True))
    if not isinstance(item, dict):
        raise InputError(f'"{key}" must be a list of [start, end, label]')
    label = item.get("label")
    return {
        **item,
        "start": item.get("start_offset", item.get("start")),
        "end": item.get("end_offset", item.get("end")),
        "label": str(label) if isinstance(label, int) else label,  # old exports give a label's id
    }


def _spans(raw: list[Json], text: str) -> Spans:
    """Imported spans count code points, and a browser UTF-16 units. Word edges tell which."""
    if Utf16(text).length != len(text):
        with suppress(InputError):
            by_units = parse_browser_spans(raw, text)
            tokens = tokenize(text)
            starts, ends = {start for start, _ in tokens}, {end for _, end in tokens}
            if any(item["end"] > len(text) for item in raw) or (
                all(span.start in starts and span.end in ends for span in by_units)
                and not all(item["start"] in starts and item["end"] in ends for item in raw)
            ):
                return by_units
    return parse_spans(raw, len(text))
