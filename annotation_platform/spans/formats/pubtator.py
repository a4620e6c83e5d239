"""PubTator: an article's title and abstract, then a line for each mention and relation."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.values import document_from
from annotation_platform.spans.formats.reading.rule import Reading
from annotation_platform.spans.formats.reading.sample import Sample
from annotation_platform.spans.formats.reading.sources import File

_PASSAGE = re.compile(r"([^|\t]+)\|([a-z])\|(.*)", re.DOTALL)
_OFFSET = re.compile(r"\d{1,9}", re.ASCII)


class _Line(NamedTuple):
    number: int
    article: tuple[str, int]
    """The id, and a count that tells apart two copies of one article."""
    passage: str | None
    cells: list[str]


def recognises(sample: Sample) -> bool:
    found = _PASSAGE.match(sample.lines[0]) if sample.lines else None
    return found is not None and found[2] == "t"


def read(reading: Reading, file: File) -> None:
    """The offsets count through the title, one space and the abstract, which is the text."""
    with reading.open(file) as text:
        for (key, _), group in groupby(_lines(text), lambda line: line.article):
            lines = list(group)
            with reading.record(lines[0].number):
                _add_article(reading, key, lines)


def _lines(source: Iterable[str]) -> Iterator[_Line]:
    """A line that names no article belongs to the one before it, and makes that one bad."""
    key, titles = "", 0
    for number, line in enumerate(source, 1):
        line = line.removeprefix("\ufeff").rstrip("\r\n")
        if found := _PASSAGE.fullmatch(line):
            key, titles = found[1], titles + (found[2] == "t")
            yield _Line(number, (key, titles), found[3], [])
        elif line.strip():
            yield _Line(number, (key, titles), None, line.rstrip("\t").split("\t"))


def _add_article(reading: Reading, key: str, lines: list[_Line]) -> None:
    passages = [line.passage for line in lines if line.passage is not None]
    if not passages:
        raise InputError("an article must begin with a line such as 123|t|The title")
    text = " ".join(passages if passages[-1] else passages[:-1])
    document = reading.add_document(document_from(key.strip(), text, {}))
    spans: list[dict[str, Any]] = []
    fault = None
    for line in lines:
        cells, reading.line = line.cells, line.number
        if line.passage is not None:
            continue
        is_own = cells[0].strip() == key.strip()
        if is_own and len(cells) >= 5 and all(map(_OFFSET.fullmatch, cells[1:3])):
            spans.append(
                {"start": int(cells[1]), "end": int(cells[2]), "text": cells[3], "label": cells[4]}
            )
            reading.not_read("concept ids", count=cells[5:6] not in ([], [""], ["-"], ["-1"]))
        elif is_own and len(cells) in (4, 5) and not _OFFSET.fullmatch(cells[1]):
            reading.work_not_read("relations")
        else:
            fault = fault or line.number
    reading.line = fault or lines[0].number
    if fault:
        cause = "a mention has the article's id, start, end, words and type, with tabs between"
        reading.bad_spans(document, cause, len(spans) + 1)
    else:
        reading.add_spans(document, spans)
