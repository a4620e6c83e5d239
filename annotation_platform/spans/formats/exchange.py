"""The exchange format: documents, answers and reference as three JSON Lines files."""

from collections.abc import Callable, Iterable, Mapping, MutableMapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from annotation_platform.spans.dataset import (
    Answer,
    Answers,
    Dataset,
    Document,
    Fillable,
    Prediction,
)
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.files import open_text, write_text
from annotation_platform.spans.formats.json_lines import dump_line, filled_lines, parse_object
from annotation_platform.spans.formats.values import (
    document_from,
    document_record,
    optional_seconds,
    optional_text,
    parse_id,
)
from annotation_platform.spans.span import Span, Spans, parse_spans, spans_to_json

DOCUMENTS, ANSWERS, REFERENCE = FILES = ("documents.jsonl", "answers.jsonl", "reference.jsonl")

Line = dict[str, Any]

_TRUE = (True, "true", "True")


def read_documents(path: Path, *, name: str | None = None) -> dict[str, Document]:
    """Documents by id. Here and below, `name` is what errors call the file."""
    documents: dict[str, Document] = {}
    _add_documents(documents, path, name)
    return documents


def _add_documents(documents: MutableMapping[str, Document], path: Path, name: str | None) -> None:
    def add(line: Line) -> None:
        document = document_from(line.pop("id", None), line.pop("text", None), line)
        if document.id in documents:
            raise InputError(f"the id {document.id!r} was already used on an earlier line")
        documents[document.id] = document

    _for_each_line(path, name, add)


def read_answers(
    path: Path, documents: Mapping[str, Document], *, name: str | None = None
) -> list[Answer]:
    answers: list[Answer] = []
    _add_answers(answers, path, documents, name)
    return answers


def _add_answers(
    answers: Answers, path: Path, documents: Mapping[str, Document], name: str | None
) -> None:
    def add(line: Line) -> None:
        document = _document_of(line, documents)
        answers.append(
            Answer(
                document.id,
                parse_id(line.get("worker"), 'the "worker"'),
                parse_spans(line.get("spans"), len(document.text)),
                optional_text(line["comment"]) if "comment" in line else "",
                optional_seconds(line["seconds"]) if "seconds" in line else None,
                line.get("rejected") in _TRUE,
                line.get("machine") in _TRUE,
            )
        )

    _for_each_line(path, name, add)


def read_reference(
    path: Path,
    documents: Mapping[str, Document],
    *,
    ignore_unknown: bool = False,
    name: str | None = None,
) -> dict[str, Spans]:
    """One set of spans a document: a reference, or what a method predicted."""
    reference: dict[str, Spans] = {}
    _add_reference(reference, path, documents, name, ignore_unknown=ignore_unknown)
    return reference


def _add_reference(
    reference: MutableMapping[str, Spans],
    path: Path,
    documents: Mapping[str, Document],
    name: str | None,
    *,
    ignore_unknown: bool = False,
) -> None:
    def add(line: Line) -> None:
        if ignore_unknown and parse_id(line.get("document"), 'the "document"') not in documents:
            return
        document = _document_of(line, documents)
        if document.id in reference:
            raise InputError(f"document {document.id!r} already has spans on an earlier line")
        reference[document.id] = parse_spans(line.get("spans"), len(document.text))

    _for_each_line(path, name, add)


def read_folder(folder: Path) -> Dataset:
    dataset = Dataset()
    add_folder(dataset, folder, str(folder))
    return dataset


def add_folder(dataset: Fillable, folder: Path, name: str) -> None:
    """Answers and reference may be absent."""
    shown, documents = Path(name), dataset.documents
    if not (folder / DOCUMENTS).is_file():
        raise InputError(f"an exchange folder must hold {DOCUMENTS}", file=str(shown))
    _add_documents(documents, folder / DOCUMENTS, str(shown / DOCUMENTS))
    if (folder / ANSWERS).exists():
        _add_answers(dataset.answers, folder / ANSWERS, documents, str(shown / ANSWERS))
    if (folder / REFERENCE).exists():
        _add_reference(dataset.reference, folder / REFERENCE, documents, str(shown / REFERENCE))


def write_folder(dataset: Dataset, folder: Path) -> None:
    """All three files, empty ones too, so that nothing of another data set is left among them."""
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file; the exchange format needs a folder", file=str(folder))
    for file_name, new in ((ANSWERS, dataset.answers), (REFERENCE, dataset.reference)):
        if not new and (old := folder / file_name).exists() and old.stat().st_size:
            raise InputError("this file would be emptied; choose another folder", file=str(old))
    with ExitStack() as stack:
        for file_name, lines in folder_lines(dataset).items():
            stack.enter_context(write_text(folder / file_name)).writelines(map(dump_line, lines))


def folder_lines(dataset: Dataset) -> dict[str, Iterable[Line]]:
    return {
        DOCUMENTS: map(document_record, dataset.documents.values()),
        ANSWERS: map(answer_line, dataset.answers),
        REFERENCE: (reference_line(key, spans) for key, spans in dataset.reference.items()),
    }


def answer_line(answer: Answer) -> Line:
    line: Line = {
        "document": answer.document,
        "worker": answer.annotator,
        "spans": spans_to_json(answer.spans),
    }
    if answer.comment:
        line["comment"] = answer.comment
    if answer.seconds is not None:
        line["seconds"] = answer.seconds
    if answer.rejected:
        line["rejected"] = True
    if answer.machine:
        line["machine"] = True
    return line


def reference_line(document: str, spans: Iterable[Span]) -> Line:
    return {"document": document, "spans": spans_to_json(spans)}


def prediction_line(prediction: Prediction) -> Line:
    spans = [
        {"start": start, "end": end, "label": label, "confidence": float(confidence)}
        for (start, end, label), confidence in prediction.spans.items()
    ]
    return {
        "document": prediction.document,
        "spans": spans,
        "confidence": None if prediction.confidence is None else float(prediction.confidence),
    }


def _document_of(line: Line, documents: Mapping[str, Document]) -> Document:
    key = parse_id(line.get("document"), 'the "document"')
    if (document := documents.get(key)) is None:
        raise InputError(f"document {key!r} is not among the documents")
    return document


def _for_each_line(path: Path, name: str | None, add: Callable[[Line], None]) -> None:
    with open_text(path, name) as file:
        for number, source in filled_lines(file):
            try:
                add(parse_object(source))
            except InputError as error:
                raise error.at(None, number) from None
