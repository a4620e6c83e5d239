"""Noticing spans in a column or key that no reader takes, so that they are not lost in silence."""

import re

from annotation_platform.spans.dataset import Document
from annotation_platform.spans.formats.reading.rule import Reading
from annotation_platform.spans.formats.tokens.tags import is_prefixed

UNREAD_SPANS = "values that look like spans, and were kept as metadata"

# A list in a cell, as JSON or as Python prints it.
_SPANS_AS_TEXT = re.compile(
    r"""["'](?:start(?:_?offset|_char)?|begin)["']: ?\d|[\[(]\d+, ?\d+, ?["']|["'][BI]-\w+["']""",
    re.IGNORECASE,
)
_STARTS = ("start", "startOffset", "start_offset", "start_char", "begin", "offsets")
_OFFSET_COLUMNS = (
    ("start", "end"),
    ("begin", "end"),
    ("start_offset", "end_offset"),
    ("start_char", "end_char"),
)
_LABEL_COLUMNS = {"label", "tag", "type", "entity", "entity_type"}
_DEEPEST = 5


def note_unread_spans(reading: Reading, document: Document) -> bool:
    """Whether there are any."""
    metadata = document.metadata
    keys = [key for key, value in metadata.items() if looks_like_spans(value)]
    keys = keys or _offset_columns(document)
    for key in keys:
        detail = f"{key!r}; no format reads them there, but jsonl reads a list named spans"
        reading.work_not_read(UNREAD_SPANS, detail)
    return bool(keys)


def _offset_columns(document: Document) -> list[str]:
    """The start of a span that a row gives in columns of its own, such as start, end and label."""
    cells = {
        key.casefold(): str(value)[:9]
        for key, value in document.metadata.items()
        if isinstance(value, str | int)
    }
    for start, end in _OFFSET_COLUMNS:
        first, last = cells.get(start, ""), cells.get(end, "")
        if first.isdecimal() and last.isdecimal() and int(first) < int(last) <= len(document.text):
            return [start] if cells.keys() & _LABEL_COLUMNS else []
    return []


def looks_like_spans(value: object, depth: int = 0) -> bool:
    if isinstance(value, str):
        return value[:1] in ("[", "{") and bool(_SPANS_AS_TEXT.search(value))
    if depth > _DEEPEST:
        return False
    if isinstance(value, dict):
        is_span = depth > 0 and any(isinstance(value.get(key), int | list) for key in _STARTS)
        return is_span or any(looks_like_spans(each, depth + 1) for each in value.values())
    if not isinstance(value, list):
        return False
    if depth and [type(each) for each in value[:3]] == [int, int, str]:
        return True
    return any(
        is_prefixed(each) if isinstance(each, str) else looks_like_spans(each, depth + 1)
        for each in value
    )
