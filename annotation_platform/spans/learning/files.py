"""Examples and unlabelled text from users' files."""

import zipfile
from collections.abc import Mapping
from pathlib import Path

from annotation_platform.spans.dataset import Dataset, Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import exchange, read_dataset
from annotation_platform.spans.formats.archives import unpacked
from annotation_platform.spans.formats.files import open_text
from annotation_platform.spans.formats.json_lines import filled_lines, parse_object
from annotation_platform.spans.formats.values import parse_id
from annotation_platform.spans.learning.examples import Example, reference_examples
from annotation_platform.spans.span import Span, parse_spans

_TABLES = ("csv", "tsv", "xlsx", "json", "jsonl")


def read_examples(path: Path, name: str | None = None) -> list[Example]:
    """An exchange folder or zip, or a CoNLL file. An exchange reference may be a consensus."""
    dataset = _read_annotated(path, name)
    if not dataset.reference:
        raise InputError(
            f"no document has spans in {exchange.REFERENCE}; `crowdspan aggregate` writes that "
            "file from answers",
            file=name or str(path),
        )
    shown = str(Path(name or path, exchange.REFERENCE))
    if path.is_dir():
        return _with_confidences(dataset, path / exchange.REFERENCE, shown)
    if zipfile.is_zipfile(path):
        with unpacked(path, name or str(path), exchange.REFERENCE.__eq__) as folder:
            return _with_confidences(dataset, folder / exchange.REFERENCE, shown)
    return reference_examples(dataset)


def read_unlabelled(path: Path, name: str | None = None) -> list[Document]:
    """A .txt file with a text a line, a table of listings, or what `read_examples` takes."""
    ending = Path(name or path).suffix.lower().removeprefix(".")
    if ending == "txt":
        with open_text(path, name) as file:
            documents = [Document(str(number), line.strip()) for number, line in filled_lines(file)]
        if not documents:
            raise InputError("found no text", file=name or str(path))
        return documents
    is_table = ending in _TABLES
    dataset = read_dataset(path, ending, name=name) if is_table else _read_annotated(path, name)
    return list(dataset.documents.values())


def _read_annotated(path: Path, name: str | None) -> Dataset:
    if Path(name or path).suffix.lower() == ".jsonl":
        cause = f"name the folder that holds {exchange.DOCUMENTS} and {exchange.REFERENCE}"
        raise InputError(cause, file=name or str(path))
    is_exchange = path.is_dir() or zipfile.is_zipfile(path)
    return read_dataset(path, "exchange" if is_exchange else "conll", name=name)


def _with_confidences(dataset: Dataset, reference: Path, name: str) -> list[Example]:
    """Reads the file again, for what `aggregate` adds to its lines."""
    examples = {}
    with open_text(reference, name) as file:
        for number, source in filled_lines(file):
            line = parse_object(source)
            if line.get("confidence", 1) is None and not line["spans"]:  # nobody answered
                continue
            document = dataset.documents[parse_id(line["document"], 'the "document"')]
            of_spans: dict[Span, float] = {
                parse_spans([raw], len(document.text))[0]: _confidence(raw, number)
                for raw in line["spans"]
                if raw.get("confidence") is not None
            }
            spans = dataset.reference[document.id]
            examples[document.id] = Example(document, spans, _confidence(line, number), of_spans)
    return [examples[key] for key in dataset.documents if key in examples]


def _confidence(holder: Mapping[str, object], line: int) -> float:
    value = holder.get("confidence")
    if value is None:
        return 1.0
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InputError('a "confidence" must be a number from 0 to 1', line=line)
    return float(value)
