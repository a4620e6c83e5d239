"""Label Studio's JSON and JSON-MIN exports, and the tasks that it imports."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from annotation_platform.spans.dataset import Answer, Dataset, Document, Fillable
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.files import write_text
from annotation_platform.spans.formats.header import TEXT_NAMES
from annotation_platform.spans.formats.json_lines import dump_line
from annotation_platform.spans.formats.json_records import for_each_record
from annotation_platform.spans.formats.losses import Losses
from annotation_platform.spans.formats.span_sets import (
    add_document,
    parse_browser_spans,
)
from annotation_platform.spans.formats.table import find_column, is_blank, listed
from annotation_platform.spans.formats.values import (
    document_from,
    document_record,
    optional_seconds,
    parse_id,
)
from annotation_platform.spans.span import Span, Spans, parse_spans

Json = dict[str, Any]

_MIN_KEYS = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "was_cancelled")


def read(dataset: Fillable, path: Path, name: str, text_column: str | None) -> None:
    stem = Path(name).stem

    def add(task: Json) -> None:
        if not isinstance(task.get("data"), dict):
            task = _from_json_min(task)
        data = dict(task["data"])
        text = data.pop(_text_key(data, text_column))
        unnamed = f"{stem}-{len(dataset.documents) + 1}"
        key = next(k for k in (data.pop("id", None), task.get("id"), unnamed) if not is_blank(k))
        document = document_from(key, text, data)
        add_document(dataset, document)
        try:
            annotations = objects(task.get("annotations", task.get("completions")), "annotations")
            for position, annotation in enumerate(annotations, 1):
                if not (annotation.get("was_cancelled") or annotation.get("skipped")):
                    _add_annotation(dataset, document, annotation, position)
        except InputError as error:
            raise InputError(f"task {document.id!r}: {error.cause}") from None

    for_each_record(path, name, add)


def write(dataset: Dataset, path: Path, losses: Losses) -> None:
    """Tasks for `<Labels name="label" toName="text">`. The reference is their ground truth."""
    annotations: dict[str, list[Json]] = {key: [] for key in dataset.documents}
    for answer in dataset.answers:
        if answer.rejected:
            losses.note("rejected answers left out")
            continue
        losses.note("comments left out", bool(answer.comment))
        result = span_results(dataset.documents[answer.document].text, answer.spans)
        # "completed_by" would have to name a user of the server that imports the file.
        who = {"annotator": answer.annotator, "machine": answer.machine}
        # Label Studio takes an annotation without "ground_truth" for ground truth.
        annotations[answer.document].append(
            {**who, "ground_truth": False, "lead_time": answer.seconds, "result": result}
        )
    for key, spans in dataset.reference.items():
        result = span_results(dataset.documents[key].text, spans)
        annotations[key].append({"ground_truth": True, "result": result})
    with write_text(path) as file:
        file.write("[\n")
        for position, (key, document) in enumerate(dataset.documents.items()):
            task = {"data": task_data(document), "annotations": annotations[key]}
            file.write(("," if position else "") + dump_line(task))
        file.write("]\n")


def task_data(document: Document) -> Json:
    """Label Studio refuses a task that lacks a key which the project shows, such as the title."""
    return document_record(document) | {"title": document.title}


def span_results(text: str, spans: Spans) -> list[Json]:
    return [
        {
            "id": f"span{position}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": start, "end": end, "text": text[start:end], "labels": [label]},
        }
        for position, (start, end, label) in enumerate(spans, 1)
    ]


def annotation_spans(annotation: Json, text: str) -> Spans:
    values = [item.get("value") for item in objects(annotation.get("result"), "result")]
    return _spans([v for v in values if isinstance(v, dict) and _is_labelled(v)], text)


def _from_json_min(row: Json) -> Json:
    """JSON-MIN has one flat object an annotation, with the task's data beside the spans."""
    data: Json = {}
    result: list[Json] = []
    for key, value in row.items():
        if value and isinstance(value, list) and all(_is_region(item) for item in value):
            result.extend({"value": item} for item in value)
        elif key not in _MIN_KEYS:
            data[key] = value
    annotated = result or not is_blank(row.get("annotation_id"))
    return {"data": data, "annotations": [{**row, "result": result}] if annotated else []}


def _is_region(value: object) -> bool:
    return isinstance(value, dict) and "start" in value and "end" in value


def _text_key(data: Json, text_column: str | None) -> str:
    strings = [key for key, value in data.items() if isinstance(value, str) and key != "id"]
    if found := find_column(strings, *([text_column] if text_column else TEXT_NAMES)):
        return found
    if len(strings) == 1 and not text_column:
        return strings[0]
    if not strings:
        raise InputError("the task's data holds no text")
    raise InputError(f"name the text column, one of {listed(strings)}")


def _add_annotation(dataset: Fillable, document: Document, annotation: Json, position: int) -> None:
    spans = annotation_spans(annotation, document.text)
    who = annotation.get("completed_by", annotation.get("annotator"))
    if isinstance(who, dict):
        who = who.get("id", who.get("email"))
    if annotation.get("ground_truth"):
        dataset.reference[document.id] = spans
        if is_blank(who):
            return
    annotator = f"annotator-{position}" if is_blank(who) else parse_id(who, "the annotator")
    seconds = optional_seconds(annotation.get("lead_time"))
    machine = annotation.get("machine") is True
    dataset.answers.append(Answer(document.id, annotator, spans, seconds=seconds, machine=machine))


def _is_labelled(value: Json) -> bool:
    """A choice or a note on a region repeats its offsets, with no labels."""
    return "labels" in value or any(key.endswith("labels") for key in value)


def objects(value: object, what: str) -> list[Json]:
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise InputError(f'"{what}" must be a list of objects')
    return value


def _spans(regions: list[Json], text: str) -> Spans:
    """Offsets count code points or UTF-16 units; the text that each span quotes tells which."""
    quoted: list[Json] = []
    for region in regions:
        labels = region.get("labels")
        if not isinstance(labels, list) or not labels:
            raise InputError(f'span {region.get("start")}-{region.get("end")} has no "labels"')
        quoted.extend({**region, "label": label} for label in labels)
    with suppress(InputError):
        spans = parse_spans(quoted, len(text))
        if all(_quotes(q.get("text"), text[int(q["start"]) : int(q["end"])]) for q in quoted):
            return spans
    # Where both fit a span, as in repeated words, the one that fits only in units has decided.
    return parse_spans([_units_first(item, text)._asdict() for item in quoted], len(text))


def _units_first(item: Json, text: str) -> Span:
    with suppress(InputError):
        (span,) = parse_browser_spans([item], text)
        if _quotes(item.get("text"), text[span.start : span.end]):
            return span
    (span,) = parse_spans([item], len(text))
    if not _quotes(item.get("text"), covered := text[span.start : span.end]):
        raise InputError(
            f"span {span.start}-{span.end} quotes {str(item['text'])[:60]!r}, but the text there "
            f"is {covered[:60]!r}; counting UTF-16 units does not fit either"
        )
    return span


def _quotes(quote: object, covered: str) -> bool:
    """The editor spells a line break in a quote as a backslash and an n."""
    return quote in (covered, None) or quote == covered.replace("\r", "\n").replace("\n", "\\n")
