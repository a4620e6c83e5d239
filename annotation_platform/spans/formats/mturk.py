"""The results file of the MTurk website: one row an assignment."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from annotation_platform.spans.dataset import Answer, Document, Fillable
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.delimited import open_delimited
from annotation_platform.spans.formats.json_lines import parse_json
from annotation_platform.spans.formats.span_sets import add_document, parse_browser_spans
from annotation_platform.spans.formats.table import BadRow, Table, column_key, find_column, listed
from annotation_platform.spans.formats.values import (
    optional_seconds,
    optional_text,
    parse_id,
    parse_listing_text,
    storable,
)

_INPUT, _ANSWER = "input.", "answer."
# Strings are matched first, so that a True inside one is left alone.
_STRING_OR_CONSTANT = re.compile(r'"(?:[^"\\]|\\.)*+"?|\b(True|False|TRUE|FALSE|None)\b', re.DOTALL)
_HOLDS_SPANS = re.compile(r'\s*[\[{].*"(?:startOffset|start|entities)\\*"', re.DOTALL)
_COMMENT = re.compile("comment|feedback", re.IGNORECASE)


class _Assignment(NamedTuple):
    line: int
    values: dict[str, str]
    spans: list[dict[str, Any]]
    comment: str


def read(dataset: Fillable, path: Path, name: str, text_column: str | None) -> None:
    """A document for each HIT, and an answer for each assignment."""
    table = open_delimited(path, name, "HITId")
    hit, worker = table.column("HITId"), table.column("WorkerId")
    status = find_column(table.columns, "AssignmentStatus") or ""
    seconds = find_column(table.columns, "WorkTimeInSeconds") or ""
    assignments = _assignments(table)
    inputs = [column for column in table.columns if column_key(column).startswith(_INPUT)]
    if text_column:
        text = find_column(inputs, _INPUT + text_column) or table.column(text_column)
    else:
        text = _fitting_column(inputs, assignments, name)

    for line, values, spans, comment in assignments:
        metadata = {column[len(_INPUT) :]: values[column] for column in inputs if column != text}
        try:
            key = parse_id(values[hit].strip(), "the HITId")
            document = Document(key, parse_listing_text(values[text]), metadata=storable(metadata))
            add_document(dataset, document)
            answer = Answer(
                key,
                parse_id(values[worker].strip(), "the WorkerId"),
                parse_browser_spans(spans, document.text),
                comment,
                _whole_seconds(values.get(seconds)),
                column_key(values.get(status)) == "rejected",
            )
        except InputError as error:
            raise error.at(name, line) from None
        dataset.answers.append(answer)


def _assignments(table: Table) -> list[_Assignment]:
    columns = [column for column in table.columns if column_key(column).startswith(_ANSWER)]
    assignments, has_spans = [], False
    for row in table.rows():
        if isinstance(row, BadRow):
            raise InputError(row.cause, file=table.name, line=row.line)
        try:
            fields = [field for column in columns for field in _cell(column, row.values[column])]
        except InputError as error:
            raise error.at(table.name, row.line) from None
        spans = [_span(value) for _, value in fields if _is_span(value)]
        has_spans = has_spans or bool(spans) or any(key.endswith("entities") for key, _ in fields)
        comments = [v for key, v in fields if isinstance(v, str) and _COMMENT.search(key)]
        comment = "\n".join(text for text in comments if text.strip() not in ("", "{}"))
        assignments.append(_Assignment(row.line, row.values, spans, optional_text(comment)))
    if assignments and not has_spans:
        raise InputError(
            'no Answer column holds entities with "startOffset", "endOffset" and "label"',
            file=table.name,
        )
    return assignments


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


def _fitting_column(inputs: list[str], assignments: list[_Assignment], name: str) -> str:
    if not inputs:
        raise InputError("there is no Input column to take the text from", file=name)
    fitting = [column for column in inputs if all(_fits(each, column) for each in assignments)]
    if len(fitting) == 1 or len(inputs) == 1:
        return (fitting or inputs)[0]
    cause = "several columns fit the offsets" if fitting else "no column fits all the offsets"
    raise InputError(f"{cause}; name the text column: {listed(fitting or inputs)}", file=name)


def _fits(assignment: _Assignment, column: str) -> bool:
    length = len(assignment.values[column].encode("utf-16-le")) // 2
    ends = (span["end"] for span in assignment.spans)
    return all(end <= length for end in ends if isinstance(end, int | float))


def _whole_seconds(value: object) -> float | None:
    """MTurk counts whole seconds, so "4,666" and "4.666" are a spreadsheet's way to write 4666."""
    return optional_seconds(re.sub(r"(?<=\d)[,.'\s](?=\d{3}(?!\d))", "", str(value)))
