"""What the result of a Label Studio annotation holds: spans, and much else."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.reading.offsets import lies_at_its_offsets, place_spans
from annotation_platform.spans.span import Spans

Json = dict[str, Any]


class Region(NamedTuple):
    target: str
    """The name of the tag that shows its text, or in a flat export the name of its column."""
    spans: list[Json]
    """One for each label."""


@dataclass(slots=True)
class Result:
    regions: list[Region] = field(default_factory=list)
    unlabelled: list[Json] = field(default_factory=list)
    other: Counter[str] = field(default_factory=Counter)


def parse_result(annotation: Json) -> Result:
    result, located = Result(), []
    for item in objects(annotation.get("result"), "result"):
        value = item.get("value")
        if not isinstance(value, dict):
            result.other["relations" if item.get("type") == "relation" else "other results"] += 1
        elif "start" in value or "end" in value or "labels" in value:
            located.append((str(item.get("to_name", "")), value))
        else:
            result.other[
                "choices" if "choices" in value or "taxonomy" in value else "other results"
            ] += 1
    # A choice, a note or a taxonomy on a region is an item of its own, with the same offsets.
    labelled = {_place(target, value) for target, value in located if value.get("labels")}
    classified = {_place(target, value) for target, value in located if value.get("taxonomy")}
    for target, value in located:
        place = _place(target, value)
        if _is_in_markup(value):
            raise InputError("labelling of HTML or of paragraphs is not supported, only of <Text>")
        if labels := value.get("labels") or (place not in labelled and _taxonomy_labels(value)):
            if not isinstance(labels, list):
                raise InputError('a region\'s "labels" must be a list')
            result.regions.append(Region(target, [{**value, "label": each} for each in labels]))
        elif place in labelled or place in classified:
            result.other["choices and notes on a span"] += value.get("labels") != []
        else:
            result.unlabelled.append(value)
    return result


def annotation_spans(annotation: Json, text: str) -> Spans:
    """All the spans of an annotation on one text, or an InputError: an expert's must be whole."""
    result = parse_result(annotation)
    if result.unlabelled:
        raise InputError(f'span {shown_offsets(result.unlabelled[0])} has no "labels"')
    spans = [span for region in result.regions for span in region.spans]
    placed, _ = place_spans(text, spans)
    # A review has no report that could say that a span was moved to its quote.
    for span in spans:
        if span.get("text") and not lies_at_its_offsets(text, span):
            if span["end"] > len(text):
                raise InputError(f"span {shown_offsets(span)} lies outside the text")
            there = text[int(span["start"]) : int(span["end"])]
            raise InputError(
                f"span {shown_offsets(span)} quotes {str(span['text'])[:60]!r}, "
                f"but the text there is {there[:60]!r}"
            )
    return placed


def objects(value: object, what: str) -> list[Json]:
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise InputError(f'"{what}" must be a list of objects')
    return value


def shown_offsets(value: Json) -> str:
    return f"{str(value.get('start'))[:20]}-{str(value.get('end'))[:20]}"


def _is_in_markup(value: Json) -> bool:
    """There, "start" names an element or a paragraph, and "startOffset" counts within it."""
    if not isinstance(start := value.get("start"), str):
        return "hypertextlabels" in value
    return "startOffset" in value or not start.isdigit()


def _place(target: str, value: Json) -> tuple[str, str]:
    return target, shown_offsets(value)


def _taxonomy_labels(value: Json) -> list[str]:
    """A path such as ["Drug", "Painkiller"] is the label Drug/Painkiller."""
    paths = value.get("taxonomy")
    if not isinstance(paths, list):
        return []
    return ["/".join(map(str, path)) if isinstance(path, list) else path for path in paths]
