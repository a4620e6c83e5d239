"""Label Studio's exports, and the tasks that it imports."""

from pathlib import Path

from annotation_platform.spans.dataset import Dataset, Document
from annotation_platform.spans.formats.common.files import write_text
from annotation_platform.spans.formats.common.json_lines import dump_line
from annotation_platform.spans.formats.common.losses import Losses
from annotation_platform.spans.formats.common.values import document_record
from annotation_platform.spans.formats.label_studio_reader import read, recognises
from annotation_platform.spans.formats.label_studio_regions import Json, annotation_spans, objects
from annotation_platform.spans.span import Spans

__all__ = [
    "Json",
    "annotation_spans",
    "objects",
    "read",
    "recognises",
    "span_results",
    "task_data",
    "write",
]

SINGLE_SETS_ARE_REFERENCE = True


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
