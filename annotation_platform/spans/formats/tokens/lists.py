"""Tokens and tags in a table with one sentence a row, where each list is the text of one cell."""

import ast
import re
import warnings
from typing import Any

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.tokens.tags import is_prefixed

_ITEM = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|-?\d{1,9}(?!\d)"""
# pandas prints a list with commas, and the datasets library prints one as NumPy does, without.
_LIST = re.compile(rf"\s*\[(?:\s*+(?:{_ITEM})\s*+,?)*+\s*\]\s*")


def listed_items(cell: object) -> list[Any] | None:
    """The items of a cell such as ['Buy', 'tea'] or [0 1], and None for any other cell."""
    if not isinstance(cell, str) or not _LIST.fullmatch(cell):
        return None
    return [_item(each) for each in re.findall(_ITEM, cell)]


def spaced_tags(cell: object) -> list[str] | None:
    """The tags of a cell such as "O B-Drug I-Drug", and None for any other cell."""
    tags = str(cell).split()
    return tags if tags and all(tag == "O" or is_prefixed(tag) for tag in tags) else None


def _item(source: str) -> Any:
    if source[0] not in "'\"":
        return int(source)
    if "\\" not in source:
        return source[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):  # of escapes that Python does not know
            item = ast.literal_eval(source)
        # JSON spells an emoji as two escapes, which must become one character.
        return item.encode("utf-16", "surrogatepass").decode("utf-16")
    except (SyntaxError, ValueError):
        raise InputError(f"the item {source[:40]} of a list cannot be read") from None
