"""What the name of a metadata column says about its cells."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from annotation_platform.spans.cleaning.vocabulary import cue_words
from annotation_platform.spans.formats.tables.table import column_key, is_blank

_PHONE = re.compile(
    r"(?:\w*phone|tel|mobile|whatsapp|fax|telefon|teléfono|电话|電話)(?:number|no)?"
)
_VENDOR = re.compile(
    r"(?:vendor|seller|shop|store|merchant|dealer|supplier)"
    r"(?:name|username|displayname|nickname|alias|handle)?\d?|soldby"
)
_TOPIC = re.compile(r"\w*(?:category|type|product|substance|drug|strain|tag|label|keyword)s?")
_SUFFIX = re.compile(r"(?:id|name|username|handle|number|no|nr)\.?\Z")
_key = lru_cache(maxsize=1000)(column_key)


@lru_cache(maxsize=1000)
def column_kind(name: str, vendor_column: str) -> str:
    """One of "vendor", "phone", "handle", "topic" and "code", or "" for a column of any text."""
    key = _key(name)
    if vendor_column and (key == _key(vendor_column) or _VENDOR.fullmatch(key)):
        return "vendor"
    if _PHONE.fullmatch(key):
        return "phone"
    if _TOPIC.fullmatch(key):
        return "topic"
    names = {key, _SUFFIX.sub("", key)}
    if names & cue_words("app"):
        return "handle"
    return "code" if names & (cue_words("code") | cue_words("numbered")) else ""


def vendor_name(metadata: Mapping[str, Any], column: str) -> str:
    """Rows of different files need not spell the column alike."""
    wanted = _key(column)
    for name, value in metadata.items():
        if _key(name) == wanted and not is_blank(value):
            return str(value).strip()
    return ""


def vendor_names(metadata: Mapping[str, Any], column: str) -> set[str]:
    """The names in the vendor column, and in any other that is named like one."""
    cells = (value for name, value in metadata.items() if column_kind(name, column) == "vendor")
    return {str(cell).strip() for cell in cells if isinstance(cell, str | int)}
