"""Lists of spans in JSON, whose keys each tool spells in its own way."""

from typing import Any

from annotation_platform.spans.errors import InputError

Json = dict[str, Any]

_STARTS = ("start_offset", "startOffset", "start_char", "start")
_ENDS = ("end_offset", "endOffset", "end_char", "end")


def span_list(items: object, key: str) -> list[Json]:
    """Spans with "start", "end" and "label", from [start, end, label] or from objects."""
    if not isinstance(items, list):
        raise InputError(f'"{key}" must be a list of [start, end, label]')
    return [_span(item, key) for item in items]


def is_span(item: object) -> bool:
    if isinstance(item, list):
        return len(item) in (3, 4) and all(isinstance(offset, int) for offset in item[:2])
    return isinstance(item, dict) and "label" in item and any(key in item for key in _STARTS)


def _span(item: object, key: str) -> Json:
    if isinstance(item, list) and len(item) in (3, 4):  # a fourth value is a link or a score
        item = dict(zip(("start", "end", "label"), item, strict=False))
    if not isinstance(item, dict):
        raise InputError(f'"{key}" must be a list of [start, end, label]')
    label = item.get("label")
    return {
        **item,
        "start": next((item[name] for name in _STARTS if name in item), None),
        "end": next((item[name] for name in _ENDS if name in item), None),
        "label": str(label) if isinstance(label, int) else label,  # old exports give a label's id
    }
