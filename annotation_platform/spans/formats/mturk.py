"""The results file of the MTurk website: one row an assignment."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.json_lines import parse_json
from annotation_platform.spans.formats.common.values import (
    optional_seconds,
    optional_text,
    parse_id,
    parse_listing_text,
    storable,
)
from annotation_platform.spans.formats.reading.countings import UTF16
from annotation_platform.spans.formats.reading.offsets import fit_on_words
from annotation_platform.spans.formats.reading.rule import Author, Reading
from annotation_platform.spans.formats.reading.sample import Sample
from annotation_platform.spans.formats.reading.sources import File
from annotation_platform.spans.formats.tables.opening import open_rows, read_rows
from annotation_platform.spans.formats.tables.table import (
    Row,
    Table,
    column_key,
    find_column,
    listed,
)

_INPUT, _ANSWER = "input.", "answer."
# Strings are matched first, so that a True inside one is left alone.
_STRING_OR_CONSTANT = re.compile(r'"(?:[^"\\]|\\.)*+"?|\b(True|False|TRUE|FALSE|None)\b', re.DOTALL)
_HOLDS_SPANS = re.compile(r'\s*[\[{].*"(?:startOffset|start|entities)\\*"', re.DOTALL)
_COMMENT = re.compile("comment|feedback", re.IGNORECASE)
_CHARACTER_REFERENCE = re.compile(r"&(?:\w{2,31}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});", re.ASCII)
_UNFILLED = ("", "{}", "[]", "None", "False")


class _Form(NamedTuple):
    """What a worker sent. `has_spans` is true for an empty list of entities too."""

    spans: list[dict[str, Any]]
    has_spans: bool
    comment: str
    other_fields: list[str]


def recognises(sample: Sample) -> bool:
    return sample.has_columns("HITId", "WorkerId") and any(
        _HOLDS_SPANS.match(str(cell)) for row in sample.rows for cell in row.values()
    )


def read(reading: Reading, file: File) -> None:
    """A document for each HIT, and an answer for each assignment."""
    reading.offsets.usual = UTF16  # a browser counted them
    table = open_rows(file, reading.options, "HITId")
    hit, worker = table.column("HITId"), table.column("WorkerId")
    status = find_column(table.columns, "AssignmentStatus") or ""
    seconds = find_column(table.columns, "WorkTimeInSeconds") or ""
    inputs = [column for column in table.columns if column_key(column).startswith(_INPUT)]
    answers = [column for column in table.columns if column_key(column).startswith(_ANSWER)]
    text = _text_column(table, inputs, answers, reading.options.text_column)
    was_decoded = _was_decoded(table, text, answers)

    def add(row: dict[str, Any]) -> None:
        metadata = {column[len(_INPUT) :]: row[column] for column in inputs if column != text}
        key = parse_id(row[hit], "the HITId").strip()
        shown = _decoded(str(row[text])) if was_decoded else str(row[text])
        if shown != str(row[text]) and key not in reading.dataset.documents:
            reading.note("texts with HTML codes such as &amp;, read as the workers saw them")
        document = Document(key, parse_listing_text(shown), metadata=storable(metadata))
        document = reading.add_document(document)
        if not any(str(row[column]).strip() for column in answers):
            reading.answer_left_out("assignments with nothing in any Answer column")
            return
        name, form = parse_id(row[worker], "the WorkerId").strip(), _form(row, answers)
        unread = form.other_fields
        reading.not_read("other form fields", listed(unread), count=len(unread))
        is_rejected = column_key(row.get(status)) == "rejected"
        author = Author(name, form.comment, _whole_seconds(row.get(seconds)), is_rejected)
        reading.add_spans(document, form.spans, author)

    read_rows(reading, table, add)


def _form(row: dict[str, Any], columns: list[str]) -> _Form:
    fields = [field for column in columns for field in _cell(column, str(row[column]))]
    spans = [_span(value) for _, value in fields if _is_span(value)]
    filled = [
        (key, value)
        for key, value in fields
        if not isinstance(value, list | dict) and str(value).strip() not in _UNFILLED
    ]
    comments = [text for key, text in filled if isinstance(text, str) and _COMMENT.search(key)]
    return _Form(
        spans,
        bool(spans) or any(key.endswith("entities") for key, _ in fields),
        optional_text("\n".join(comments)),
        [key for key, _ in filled if not _COMMENT.search(key)],
    )


def _cell(column: str, cell: str) -> Iterator[tuple[str, Any]]:
    """Every value in an Answer cell with its key, however deep the form has put it."""
    try:
        is_json = column_key(column) == "answer.taskanswers"
        pending = [(column, _parse(cell) if is_json else cell)]
        while pending:
            key, value = pending.pop()
            if isinstance(value, str) and _HOLDS_SPANS.match(value) and not _COMMENT.search(key):
                value = _parse(value)
            yield key, value
            if isinstance(value, list):
                pending.extend((key, item) for item in reversed(value))
            elif isinstance(value, dict) and not _is_span(value):
                pending.extend(reversed(value.items()))
    except InputError as error:
        raise InputError(f"{column}: {error.cause}") from None


def _parse(source: str) -> Any:
    def as_json(found: re.Match[str]) -> str:
        return found[0] if found[1] is None else found[1].lower().replace("none", "null")

    return parse_json(_STRING_OR_CONSTANT.sub(as_json, source))


def _is_span(value: object) -> bool:
    return isinstance(value, dict) and (
        "startOffset" in value or "endOffset" in value or {"start", "end"} <= value.keys()
    )


def _span(entity: dict[str, Any]) -> dict[str, Any]:
    return {
        "start": entity.get("startOffset", entity.get("start")),
        "end": entity.get("endOffset", entity.get("end")),
        "label": entity.get("label"),
    }


def _text_column(table: Table, inputs: list[str], answers: list[str], named: str) -> str:
    """Unless it is named, the Input column that is long enough for most rows' offsets."""
    misfits, with_spans, has_spans = Counter[str](), 0, None
    for row in table.rows():
        if isinstance(row, Row):
            with suppress(InputError):  # the row is named when it is read
                form = _form(row.values, answers)
                has_spans, with_spans = has_spans or form.has_spans, with_spans + bool(form.spans)
                misfits.update(c for c in inputs if not _fits(form, str(row.values[c])))
        if has_spans and (named or len(inputs) == 1):
            break
    if has_spans is False:
        raise InputError(
            'no Answer column holds entities with "startOffset", "endOffset" and "label"',
            file=table.name,
        )
    if named:
        return find_column(inputs, _INPUT + named) or table.column(named)
    if not inputs:
        raise InputError("there is no Input column to take the text from", file=table.name)
    # A few rows with a bad span must not hand the choice to another column that is merely long.
    allowed = min(misfits[column] for column in inputs) + with_spans // 20
    fitting = [column for column in inputs if misfits[column] <= allowed]
    if len(fitting) > 1:
        cause = f"several columns fit the offsets; name the text column: {listed(fitting)}"
        raise InputError(cause, file=table.name)
    return fitting[0]


def _fits(form: _Form, text: str) -> bool:
    length = len(text.encode("utf-16-le", "surrogatepass")) // 2
    ends = (span["end"] for span in form.spans)
    return all(end <= length for end in ends if isinstance(end, int | float))


def _was_decoded(table: Table, column: str, answers: list[str]) -> bool:
    """Whether the workers saw "&amp;" as "&", so that their offsets count it as one character.

    MTurk pastes the text into the task's HTML, where the browser decodes it. A task that takes its
    text from a script shows it as it is, and then the spans fit the plain text better.
    """
    lead = 0
    for row in table.rows():
        if not isinstance(row, Row):
            continue
        plain = str(row.values[column])
        if (decoded := _decoded(plain)) != plain:
            with suppress(InputError):  # the row is named when it is read
                for span in _form(row.values, answers).spans:
                    lead += fit_on_words(decoded, span["start"], span["end"], UTF16)
                    lead -= fit_on_words(plain, span["start"], span["end"], UTF16)
    return lead > 0


def _decoded(text: str) -> str:
    return _CHARACTER_REFERENCE.sub(lambda found: html.unescape(found[0]), text)


def _whole_seconds(value: object) -> float | None:
    """MTurk counts whole seconds, so "4,666" and "4.666" are a spreadsheet's way to write 4666."""
    return optional_seconds(re.sub(r"(?<=\d)[,.'\s](?=\d{3}(?!\d))", "", str(value)))
