"""Documents from sentences with a row for each token, as in CoNLL files and tables of words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from annotation_platform.spans import limits
from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.values import parse_id, parse_listing_text
from annotation_platform.spans.formats.reading.annotator_folders import document_name
from annotation_platform.spans.formats.reading.rule import Author, Reading
from annotation_platform.spans.formats.reading.sources import File
from annotation_platform.spans.formats.tokens.columns import Layout, TagColumn, column_title
from annotation_platform.spans.formats.tokens.tags import (
    OUTSIDE,
    TOKENIZED,
    Tag,
    join_tokens,
    parse_tag,
    spans_of_tags,
)

DOCSTART = "-DOCSTART-"

_SAMPLE_ROWS = 5_000
_STACKED = re.compile(r"[|#+;,][BIESLU]-")


class TokenRow(NamedTuple):
    line: int
    cells: list[str]
    has_tabs: bool = True
    is_glued: bool = False  # whether no space follows the token
    fault: str = ""


@dataclass(slots=True)
class Sentence:
    rows: list[TokenRow] = field(default_factory=list)
    starts_document: bool = False

    def add(self, row: TokenRow) -> None:
        if len(self.rows) < limits.LISTING_CHARACTERS:
            self.rows.append(row)
        else:
            self.rows[-1] = row._replace(fault="the sentence is too long for a listing")


def first_sentences(sentences: Iterator[Sentence]) -> tuple[list[Sentence], Iterator[Sentence]]:
    """Enough sentences to tell the file's layout by, and all of them."""
    sample, count = [], 0
    for sentence in sentences:
        sample.append(sentence)
        if (count := count + len(sentence.rows)) >= _SAMPLE_ROWS:
            break
    return sample, chain(sample, sentences)


def add_documents(
    reading: Reading,
    file: File,
    sentences: Iterable[Sentence],
    layout: Layout,
    names: Sequence[str] = (),
    *,
    has_documents: bool,
    annotator: str = "",
) -> None:
    """Each row has the layout's cells, or a fault. A sentence is a document, or a line of one."""
    if len(layout.tags) > 1 and not reading.options.tag_column:
        titles = " and ".join(column_title(each.position, names) for each in layout.tags)
        reading.note("files with nested spans", f"the columns {titles} were all read")
    for number, group in enumerate(_groups(reading, sentences, layout, has_documents), 1):
        with reading.record(group[0].rows[0].line):
            text, spans = _text_and_spans(group, layout)
            rows = [row for sentence in group for row in sentence.rows]
            metadata = {} if any(row.is_glued for row in rows) else {TOKENIZED: True}
            key = parse_id(f"{document_name(file)}-{number}", "the id")
            document = reading.add_document(Document(key, parse_listing_text(text), "", metadata))
            if layout.tags:
                author = Author(parse_id(annotator, "the annotator")) if annotator else None
                reading.add_spans(document, spans, author, exact=True)
            for column in layout.unread:
                count = sum(parse_tag(row.cells[column.position]) != OUTSIDE for row in rows)
                title = f"column {column_title(column.position, names)}; see --tag-column"
                reading.not_read("tags in another column", title, count=count)


def _groups(
    reading: Reading, sentences: Iterable[Sentence], layout: Layout, has_documents: bool
) -> Iterator[list[Sentence]]:
    group: list[Sentence] = []
    size = 0
    for sentence in sentences:
        if sentence.starts_document:
            yield from [group] if group else []
            group, size, has_documents = [], 0, True
        if not sentence.rows:
            continue
        if not has_documents:
            yield [sentence]
            continue
        group.append(sentence)
        size += sum(len(row.cells[layout.token]) + 1 for row in sentence.rows if not row.fault)
        if size > limits.LISTING_CHARACTERS:
            reading.line = group[0].rows[0].line
            reading.note("documents too long for a listing, whose sentences became documents")
            yield from ([each] for each in group)
            group, has_documents = [], False
    yield from [group] if group else []


def _text_and_spans(group: list[Sentence], layout: Layout) -> tuple[str, list[dict[str, Any]]]:
    lines, spans, start = [], [], 0
    for sentence in group:
        rows = sentence.rows
        if bad := next((row for row in rows if row.fault), None):
            raise InputError(bad.fault, line=bad.line)
        tokens = [row.cells[layout.token] for row in rows]
        line, places = join_tokens(tokens, start, [row.is_glued for row in rows])
        for column in layout.tags:
            spans += spans_of_tags(places, [_tag(row, column) for row in rows])
        if line:
            lines.append(line)
            start += len(line) + 1
    if not lines:
        raise InputError("the sentence has no token")
    return "\n".join(lines), spans


def _tag(row: TokenRow, column: TagColumn) -> Tag:
    cell = row.cells[column.position]
    if not cell or (tag := column.parse(cell)) is None:
        raise InputError(
            f"column {column.position + 1} holds {cell[:40]!r}, "
            "not a tag such as O, B-Drug or I-Drug",
            line=row.line,
        )
    if tag.label and _STACKED.search(cell):
        cause = f"{cell[:40]!r} is several tags; give each its own column (--tag-column 2,3)"
        raise InputError(cause, line=row.line)
    return tag
