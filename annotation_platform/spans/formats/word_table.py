"""A table with one word a row, as Kaggle's NER data has it: Sentence #, Word, POS, Tag."""

from collections.abc import Iterator
from itertools import islice, pairwise

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.reading.rule import Reading
from annotation_platform.spans.formats.reading.sample import Sample
from annotation_platform.spans.formats.reading.sources import File
from annotation_platform.spans.formats.tables.header import SAMPLE_ROWS
from annotation_platform.spans.formats.tables.opening import open_rows
from annotation_platform.spans.formats.tables.table import BadRow, Table, find_column, listed
from annotation_platform.spans.formats.tokens.columns import TAG_NAMES, TOKEN_NAMES, choose_layout
from annotation_platform.spans.formats.tokens.rows import (
    DOCSTART,
    Sentence,
    TokenRow,
    add_documents,
    first_sentences,
)
from annotation_platform.spans.formats.tokens.tags import is_plainly_a_tag

SENTENCE_NAMES = (
    *("sentence #", "sentence_id", "sentence_idx", "sentence_no", "sentence_number", "sentence"),
    *("sent_id", "sent", "sent #"),
)
_DOCUMENT_NAMES = ("document_id", "doc_id", "document", "doc", "document #")
_ANNOTATOR_NAMES = ("annotator", "annotator_id", "worker", "worker_id", "user", "user_id")


def recognises(sample: Sample) -> bool:
    options = sample.options
    token = find_column(sample.columns, options.token_column, *TOKEN_NAMES)
    tag = find_column(sample.columns, options.tag_column, *TAG_NAMES)
    return bool(token and tag) and any(
        is_plainly_a_tag(str(row.get(tag or "")).strip()) for row in sample.rows
    )


def read(reading: Reading, file: File) -> None:
    """A document for each sentence, or for each value of a column such as doc_id."""
    options = reading.options
    named = "" if options.token_column.strip().isdigit() else options.token_column
    for word in [named] if named else TOKEN_NAMES:
        table = open_rows(file, options, word, of_words=True)
        if find_column(table.columns, word):
            break
    else:
        has_header = not all(name.startswith("column ") for name in table.columns)
        if has_header and not options.token_column:
            cause = f"name the token column (--token-column), one of {listed(table.columns)}"
            raise InputError(cause, file=file.name)
    names = table.columns
    _refuse_several_annotators(table)
    sample, sentences = first_sentences(_sentences(table))
    cells = [[row.cells for row in each.rows if not row.fault] for each in sample]
    try:
        layout = choose_layout(cells, len(names), names, options)
    except InputError as error:
        raise error.at(file.name) from None
    if not layout.tags:
        raise InputError(
            f"name the tag column (--tag-column), one of {listed(names)}", file=file.name
        )
    has_documents = any(each.starts_document for each in sample)
    add_documents(reading, file, sentences, layout, names, has_documents=has_documents)
    reading.report.include(table.report)


def _refuse_several_annotators(table: Table) -> None:
    """Their rows for one sentence would be joined into a text that repeats its words."""
    by_annotator = find_column(table.columns, *_ANNOTATOR_NAMES)
    by_sentence = find_column(table.columns, *SENTENCE_NAMES)
    if not (by_annotator and by_sentence):
        return
    rows = (row for row in table.rows() if not isinstance(row, BadRow))
    for one, other in pairwise(rows):
        users = {str(row.values.get(by_annotator, "")) for row in (one, other)} - {""}
        if len(users) > 1 and one.values.get(by_sentence) == other.values.get(by_sentence):
            cause = "this sentence has rows of several annotators; import a file for each of them"
            raise InputError(cause, file=table.name, line=other.line)


def _sentences(table: Table) -> Iterator[Sentence]:
    """A sentence's number may be on its first row alone. Without any, empty rows end sentences."""
    by_sentence = find_column(table.columns, *SENTENCE_NAMES)
    by_document = find_column(table.columns, *_DOCUMENT_NAMES)
    by_sentence = by_sentence or _repeated_id(table)
    sentence, last_line = Sentence(), 0
    number = document = ""
    for row in table.rows():
        if isinstance(row, BadRow):
            sentence.add(TokenRow(row.line, [], fault=row.cause))
            last_line = row.line
            continue
        cells = {name: str(row.values.get(name, "")).strip(" ") for name in table.columns}
        own_number = cells.get(by_sentence or "") or number
        own_document = cells.get(by_document or "") or document
        is_docstart = DOCSTART in cells.values()
        starts_document = is_docstart or own_document != document
        is_new = own_number != number if by_sentence else row.line > last_line + 1
        if sentence.rows and (is_new or starts_document):
            yield sentence
            sentence = Sentence()
        sentence.starts_document = sentence.starts_document or starts_document
        if not is_docstart:
            sentence.add(TokenRow(row.line, list(cells.values())))
        number, document, last_line = own_number, own_document, row.line
    if sentence.rows:
        yield sentence


def _repeated_id(table: Table) -> str | None:
    """A column named id numbers the sentences if its value repeats, and else the words."""
    if (name := find_column(table.columns, "id")) is None:
        return None
    rows = islice(table.rows(), SAMPLE_ROWS)
    ids = [row.values.get(name) for row in rows if not isinstance(row, BadRow)]
    return name if any(one == other for one, other in pairwise(ids)) else None
