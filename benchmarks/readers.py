"""How each reader's time grows with its input: the number of documents, and the length of each.

python -m benchmarks.readers [FORMAT...]

It exits with status 1 if ten times the input takes more than twelve times the CPU time.
"""

import csv
import gc
import json
import random
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import openpyxl

from annotation_platform.spans.dataset import Dataset, Document
from annotation_platform.spans.formats import READ, read_file, write_dataset
from annotation_platform.spans.formats.conll import tagged_tokens
from annotation_platform.spans.span import Span, Spans, spans_to_json

MOST_GROWTH = 12
RUNS = 7
# Documents, and words in each. The second and the third are ten times the first.
SMALL, MORE, LONGER = (200, 120), (2_000, 120), (200, 1_200)

Marked = Sequence[tuple[Document, Spans]]
Writer = Callable[[Marked, Path], object]

_WORDS = ["green", "tea", "from", "the", "spring", "harvest", "in", "tins", "café", "12", "🔥"]


def generate(documents: int, words: int) -> Marked:
    """Every tenth word is a span. The emoji make the readers weigh how offsets are counted."""
    draw, marked = random.Random(0), []
    for number in range(documents):
        own, spans, start = [*draw.choices(_WORDS, k=words - 1), f"lot{number}"], [], 0
        for position in range(words):
            if position % 10 == 5:
                own[position] = "Matcha"
                spans.append(Span(start, start + len("Matcha"), "Tea"))
            start += len(own[position]) + 1
        document = Document(f"d{number}", " ".join(own), metadata={"tokenized": True})
        marked.append((document, tuple(spans)))
    return marked


def _in_units(text: str, spans: Spans) -> Iterator[tuple[int, int, str]]:
    """As a browser counts."""
    done = extra = 0
    for start, end, label in spans:
        extra, done = extra + text.count("🔥", done, start), start
        yield start + extra, end + extra, label


def _entities(text: str, spans: Spans) -> list[dict[str, Any]]:
    return [{"startOffset": s, "endOffset": e, "label": x} for s, e, x in _in_units(text, spans)]


def _ours(name: str, marked: Marked, path: Path) -> None:
    documents = {document.id: document for document, _ in marked}
    write_dataset(Dataset(documents, reference={d.id: spans for d, spans in marked}), path, name)


def _lines(line: Callable[[Document, Spans], object]) -> Writer:
    return _text(lambda document, spans: json.dumps(line(document, spans)) + "\n")


def _text(block: Callable[[Document, Spans], str]) -> Writer:
    return lambda marked, path: path.write_text("".join(block(*each) for each in marked), "utf-8")


def _table(
    header: str, rows: Callable[[Document, Spans], Iterable[Sequence[object]]], separator: str = ","
) -> Writer:
    def write(marked: Marked, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter=separator)
            writer.writerows([header.split(","), *(row for each in marked for row in rows(*each))])

    return write


def _workbook(marked: Marked, path: Path) -> None:
    book = openpyxl.Workbook()
    for row in [("id", "text"), *((document.id, document.text) for document, _ in marked)]:
        book.active.append(row)
    book.save(path)


def _folder(ending: str, content: Callable[[Document, Spans], str]) -> Writer:
    def write(marked: Marked, path: Path) -> None:
        path.mkdir()
        for document, spans in marked:
            (path / f"{document.id}.{ending}").write_text(content(document, spans), "utf-8")

    return write


def _webanno(document: Document, spans: Spans) -> str:
    lines, start = ["#FORMAT=WebAnno TSV 3.3\n#T_SP=custom.Span|value\n\n"], 0
    lines.append(f"#Text={document.text}")
    for number, (token, tag) in enumerate(zip(*tagged_tokens(document, spans), strict=True), 1):
        end = start + len(token.encode("utf-16-le")) // 2
        lines.append(f"1-{number}\t{start}-{end}\t{token}\t{tag[2:] or '_'}")
        start = end + 1
    return "\n".join(lines)


def _pubtator(document: Document, spans: Spans) -> str:
    mentions = (f"{document.id}\t{start}\t{end}\tMatcha\t{label}\n" for start, end, label in spans)
    return f"{document.id}|t|{document.text}\n{''.join(mentions)}\n"


def _appen(document: Document, spans: Spans) -> Iterator[Sequence[object]]:
    candidate = f"Matcha__{spans[0].start}__{spans[0].end}"
    yield document.id, "w", candidate, candidate, document.text


WRITERS: dict[str, Writer] = {
    **{
        name: partial(_ours, name)
        for name in ("exchange", "brat", "spacy", "label-studio", "conll")
    },
    "webanno": _folder("tsv", _webanno),
    "txt": _folder("txt", lambda document, _: document.text),
    "mturk-csv": _table(
        "HITId,WorkerId,Input.text,Answer.taskAnswers",
        lambda d, spans: [
            (d.id, "w", d.text, json.dumps([{"entities": _entities(d.text, spans)}]))
        ],
    ),
    "appen": _table("_unit_id,_worker_id,entity_selection,alternative1,text", _appen),
    "prodigy": _lines(
        lambda d, spans: {"text": d.text, "spans": spans_to_json(spans), "answer": "accept"}
    ),
    "sagemaker": _lines(
        lambda d, spans: {
            "source": d.text,
            "a": {"annotations": {"entities": _entities(d.text, spans)}},
        }
    ),
    "spacy-json": _lines(lambda document, spans: [document.text, {"entities": spans}]),
    "doccano": _lines(lambda d, spans: {"text": d.text, "label": list(_in_units(d.text, spans))}),
    "huggingface": _lines(
        lambda *each: dict(zip(("tokens", "ner_tags"), tagged_tokens(*each), strict=True))
    ),
    "pubtator": _text(_pubtator),
    "word-csv": _table(
        "sentence_id,word,tag",
        lambda d, spans: ((d.id, *pair) for pair in zip(*tagged_tokens(d, spans), strict=True)),
    ),
    "csv": _table("id,text", lambda document, _: [(document.id, document.text)]),
    "tsv": _table("id,text", lambda document, _: [(document.id, document.text)], "\t"),
    "xlsx": _workbook,
    "json": lambda marked, path: path.write_text(json.dumps([{"text": d.text} for d, _ in marked])),
    "jsonl": _lines(lambda document, _: {"id": document.id, "text": document.text}),
}


def _seconds(name: str, path: Path, marked: Marked) -> float:
    gc.collect()
    start = time.process_time()
    dataset = read_file(path, name)
    seconds = time.process_time() - start
    sets = [*dataset.reference.values(), *(answer.spans for answer in dataset.answers)]
    expected = [spans[:1] if name == "appen" else spans for _, spans in marked]
    has_spans = not READ[name].is_table and name != "txt"
    words = sorted([span[:2] for span in spans] for spans in sets)
    if len(dataset.documents) != len(marked) or dataset.report.format != name:
        raise SystemExit(f"{name} did not read every document")
    if has_spans and words != sorted([span[:2] for span in spans] for spans in expected):
        raise SystemExit(f"{name} did not read every span where it lies")
    return seconds


def main(names: Sequence[str]) -> None:
    inputs = [generate(*size) for size in (SMALL, MORE, LONGER)]
    gc.freeze()  # or the collector would charge the readers for walking the inputs
    print(f"{'format':14}{'ms':>8}{'10x documents':>15}{'10x length':>12}")
    worst = 0.0
    for name in names or READ:
        with TemporaryDirectory() as folder:
            paths = [Path(folder, str(number)) for number in range(len(inputs))]
            for marked, path in zip(inputs, paths, strict=True):
                WRITERS[name](marked, path)
            runs = [list(map(partial(_seconds, name), paths, inputs)) for _ in range(RUNS)]
        small, more, longer = map(min, zip(*runs, strict=True))
        print(f"{name:14}{1000 * small:8.1f}{more / small:15.1f}{longer / small:12.1f}", flush=True)
        worst = max(worst, more / small, longer / small)
    if worst > MOST_GROWTH:
        raise SystemExit(f"A reader took {worst:.1f} times as long.")


if __name__ == "__main__":
    main(sys.argv[1:])
