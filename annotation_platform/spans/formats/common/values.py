"""Ids, metadata and other values from users' files, made fit to store."""

import math
import re
from typing import Any

from annotation_platform.spans import limits
from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.text import check_text

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_DEEPEST = 50


def parse_id(value: object, what: str) -> str:
    """An id as text. Spreadsheets and data frames write 12 as 12.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and value == value:
        value = str(value)
    text = check_text(value, what, limits.ID_CHARACTERS)
    if not text.strip():
        raise InputError(f"{what} is empty")
    return text


def parse_listing_text(value: object) -> str:
    return check_text(value, "the text", limits.LISTING_CHARACTERS)


def optional_text(value: object) -> str:
    """A title or a comment: whatever is there, as text."""
    value = storable(value)
    return "" if value is None else str(value)


def optional_seconds(value: object) -> float | None:
    try:
        seconds = float(str(value))
    except ValueError:
        return None
    return seconds if 0 <= seconds < math.inf else None


def storable(value: Any, depth: int = 0) -> Any:
    """`value` as JSON that every database takes: no NaN, NUL or half surrogate pair."""
    if depth > _DEEPEST:
        raise InputError(f"the JSON is nested more than {_DEEPEST} levels deep")
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {storable(str(key)): storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item, depth + 1) for item in value]
    return value if value is None or isinstance(value, int) else str(value)


def document_from(key: object, text: object, others: dict[str, Any]) -> Document:
    """Of the `others`, "title" is the title; the rest, and what "metadata" holds, is metadata."""
    title = optional_text(others.pop("title", None))
    if isinstance(others.get("metadata"), dict):
        others.update(others.pop("metadata"))
    return Document(parse_id(key, 'the "id"'), parse_listing_text(text), title, storable(others))


def document_record(document: Document) -> dict[str, Any]:
    record: dict[str, Any] = {"id": document.id, "text": document.text}
    if document.title:
        record["title"] = document.title
    if document.metadata:
        record["metadata"] = dict(document.metadata)
    return record
