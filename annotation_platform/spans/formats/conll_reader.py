"""Reading CoNLL files, in the many layouts that go by that name."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import conll_u
from annotation_platform.spans.formats.reading.rule import Reading
from annotation_platform.spans.formats.reading.sample import Sample
from annotation_platform.spans.formats.reading.sources import File
from annotation_platform.spans.formats.tables.table import find_column
from annotation_platform.spans.formats.tokens.columns import (
    TAG_NAMES,
    TOKEN_NAMES,
    Layout,
    choose_layout,
)
from annotation_platform.spans.formats.tokens.rows import (
    DOCSTART,
    Sentence,
    TokenRow,
    add_documents,
    first_sentences,
)
from annotation_platform.spans.formats.tokens.tags import (
    is_plainly_a_tag,
    is_prefixed,
    parse_bracket,
    parse_tag,
)
from annotation_platform.spans.formats.word_table import SENTENCE_NAMES

WORD = re.compile(r"[^ \t\r\n]+")

_NO_TAG = "a line must hold a token and its tag, a tab or space apart"
_EXTRA_CELLS = "cells that other lines do not have"
_ENDINGS = ("conll", "iob", "bio", "bmes")
_LABEL_STUDIO_FILLERS = ["-X-", "_"]
_DECLARED_COLUMNS = "# global.columns ="


def recognises(sample: Sample) -> bool:
    rows = [row for sentence in _sentences(sample.lines[:500]) for row in sentence.rows]
    rows = [row for row in rows if not _is_surely_a_comment(row)]
    if not rows or sample.values or find_column(rows[0].cells, *SENTENCE_NAMES):
        return False
    tagged = sum(len(row.cells) > 1 and any(map(is_plainly_a_tag, row.cells)) for row in rows)
    has_span = any(is_prefixed(cell) for row in rows for cell in row.cells)
    is_short = all(len(WORD.findall(cell)) < 5 for row in rows for cell in row.cells)
    if any(each in sample.file.ending for each in _ENDINGS):  # its tags may be of any scheme
        has_brackets = any(parse_bracket(cell) for row in rows for cell in row.cells[2:])
        return tagged > 0 or has_brackets or conll_u.is_conll_u(rows)
    return is_short and has_span and 10 * tagged >= 9 * (len(rows) - 1)


def read(reading: Reading, file: File, annotator: str = "") -> None:
    """A document for each -DOCSTART-, or for each sentence where the file has none."""
    with reading.open(file) as text:
        sample, sentences = first_sentences(_sentences(text))
        names = _take_header(sample)
        rows = [row for each in sample for row in each.rows if not _is_surely_a_comment(row)]
        if not rows:
            return
        options, has_documents = reading.options, any(each.starts_document for each in sample)
        if _is_label_studios(sample, rows):
            has_documents = sample[0].starts_document = False
        if is_conll_u := conll_u.is_conll_u(rows):
            key = conll_u.tag_key(rows, options.tag_column)
            if key and find_column([key], options.tag_column):
                options = replace(options, tag_column=str(len(conll_u.NAMES)))
            sentences = (_from_conll_u(reading, each, key) for each in sentences)
            sample, sentences = first_sentences(sentences)
            rows = [row for each in sample for row in each.rows if not row.fault] or rows
        width = _usual_width(rows)
        if is_conll_u and width == len(conll_u.NAMES) and not names:
            names = conll_u.NAMES
        cells = [
            [
                row.cells
                for row in each.rows
                if len(row.cells) == width and not _is_surely_a_comment(row)
            ]
            for each in sample
        ]
        names = names if len(names) == width else []
        layout = choose_layout(cells, width, names, options)
        if not layout.tags and not is_conll_u:
            raise InputError(
                "no column holds tags such as O, B-Drug or I-Drug; if one holds labels, "
                "name it as the tag column (--tag-column), or for numbers give --tag-names",
                line=rows[0].line,
            )
        if not layout.tags:
            reading.note("files without entity tags, whose documents count as not annotated")
        fitted = (_fitted(reading, each, layout) for each in sentences)
        add_documents(
            reading, file, fitted, layout, names, has_documents=has_documents, annotator=annotator
        )


def _sentences(lines: Iterable[str]) -> Iterator[Sentence]:
    sentence = Sentence()
    for number, line in enumerate(lines, 1):
        line = line.removeprefix("\ufeff")  # files joined with `cat` keep their marks
        row = _row(number, line)
        is_docstart = DOCSTART in row.cells[:2]
        inline = () if row.has_tabs else _inline_rows(row)
        if is_docstart or inline or not line.strip():
            if sentence.rows:
                yield sentence
                sentence = Sentence()
            sentence.starts_document = sentence.starts_document or is_docstart
        else:
            sentence.add(row)
        if inline:
            yield Sentence(list(inline), sentence.starts_document)
            sentence = Sentence()
    if sentence.rows:
        yield sentence


def _row(number: int, line: str) -> TokenRow:
    line = line.rstrip(" \t\r\n")
    if "\t" in line:
        cells = line.split("\t")
        return TokenRow(number, [cell.strip(" ") for cell in cells] if " " in line else cells)
    cells = WORD.findall(line)
    is_label_studios = len(cells) > 4 and cells[1:3] == _LABEL_STUDIO_FILLERS
    if is_label_studios and is_prefixed(cells[3]) and not any(map(is_plainly_a_tag, cells[4:])):
        cells[3:] = [" ".join(cells[3:])]  # Label Studio leaves the spaces in a label
    # A lone tag after a space belongs to a token of white space.
    return TokenRow(number, ["", *cells] if len(cells) == 1 and line[0] == " " else cells, False)


def _inline_rows(row: TokenRow) -> Sequence[TokenRow]:
    """A whole sentence on one line, as Buy|O aspirin|B-Drug, or with a part of speech between."""
    for mark in "|/":
        if row.cells and mark in row.cells[-1] and all(mark in word[1:] for word in row.cells):
            parts = max(1, min(word.count(mark) for word in row.cells)) if mark == "|" else 1
            words = [word.rsplit(mark, parts) for word in row.cells]
            if any(is_plainly_a_tag(word[-1]) for word in words):
                return [TokenRow(row.line, word) for word in words]
    return ()


def _is_label_studios(sample: list[Sentence], rows: list[TokenRow]) -> bool:
    """It opens its whole export with one -DOCSTART-, and then has each task as a sentence."""
    has_one_start = sample[0].starts_document and not any(s.starts_document for s in sample[1:])
    return has_one_start and all(row.cells[-3:-1] == _LABEL_STUDIO_FILLERS for row in rows)


def _take_header(sample: list[Sentence]) -> list[str]:
    if not sample:
        return []
    cells = sample[0].rows[0].cells
    if " ".join(cells).startswith(_DECLARED_COLUMNS):
        return " ".join(cells).removeprefix(_DECLARED_COLUMNS).split()
    if find_column(cells, *TOKEN_NAMES) and find_column(cells, *TAG_NAMES):
        return sample[0].rows.pop(0).cells
    return []


def _usual_width(rows: Sequence[TokenRow]) -> int:
    """The least that is common, since a space in a token makes a line wider."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    if 2 * widths.total() < len(rows) or not widths:
        raise InputError(_NO_TAG, line=next(row.line for row in rows if len(row.cells) < 2))
    commonest = max(widths.values())
    return min(width for width, count in widths.items() if 4 * count >= commonest)


def _from_conll_u(reading: Reading, sentence: Sentence, key: str | None) -> Sentence:
    rows = []
    for row in sentence.rows:
        if row.cells[0].startswith("#"):
            _count_comment(reading, row)
        else:
            rows.append(row)
    return Sentence(list(conll_u.plain_rows(rows, key)), sentence.starts_document)


def _fitted(reading: Reading, sentence: Sentence, layout: Layout) -> Sentence:
    """Without its comments, and with every row as wide as the layout or marked as bad."""
    rows: list[TokenRow] = []
    for row in sentence.rows:
        if row.cells[0][:1] == "#" and _is_comment(row, layout, is_first=not rows):
            _count_comment(reading, row)
        elif len(row.cells) == layout.width or row.fault:
            rows.append(row)
        else:
            rows.append(
                _narrowed(reading, row, layout)
                if len(row.cells) > layout.width
                else _widened(row, layout)
            )
    return Sentence(rows, sentence.starts_document)


def _narrowed(reading: Reading, row: TokenRow, layout: Layout) -> TokenRow:
    """The cells too many are at the row's end, or else they are further words of the token."""
    cells, extra, token = row.cells, len(row.cells) - layout.width, layout.token
    reading.line = row.line
    tag = layout.tags[0].position if layout.tags else token
    has_tag = parse_tag(cells[tag]) or parse_bracket(cells[tag])
    if tag > token and (is_plainly_a_tag(cells[tag + extra]) or not has_tag):
        rest = cells[token + extra + 1 :]
    elif tag < token == layout.width - 1:
        rest = []
    else:
        reading.not_read(_EXTRA_CELLS, repr(" ".join(cells[layout.width :])[:60]))
        return row._replace(cells=cells[: layout.width])
    if row.has_tabs:
        if unread := " ".join(cells[token + 1 : token + extra + 1]).strip():
            reading.not_read(_EXTRA_CELLS, repr(unread[:60]))
        return row._replace(cells=[*cells[: token + 1], *rest])
    words = " ".join(cells[token : token + extra + 1])
    reading.note("tokens with a space in them", repr(words[:60]))
    return row._replace(cells=[*cells[:token], words, *rest])


def _widened(row: TokenRow, layout: Layout) -> TokenRow:
    """A row may lack columns that are not read."""
    cells, padding = row.cells, ["_"] * (layout.width - len(row.cells))
    read = [layout.token, *(column.position for column in layout.tags)]
    if max(read) < len(cells):
        return row._replace(cells=cells + padding)
    if len(cells) > 1 and read == [0, layout.width - 1] and is_plainly_a_tag(cells[-1]):
        return row._replace(cells=[*cells[:-1], *padding, cells[-1]])
    if len(cells) == 1:
        return row._replace(fault=_NO_TAG)
    return row._replace(fault=f"the line has {len(cells)} columns, and others have {layout.width}")


def _is_surely_a_comment(row: TokenRow) -> bool:
    """A token can begin with # too, but then a tag follows it."""
    if not row.cells[0].startswith("#"):
        return False
    words = row.cells if not row.has_tabs else row.cells[0].split(" ")
    is_setting = words[0] == "#" and "=" in words[1:]
    return is_setting or not any(map(is_plainly_a_tag, row.cells[1:]))


def _is_comment(row: TokenRow, layout: Layout, *, is_first: bool) -> bool:
    if layout.token:
        return True
    if len(row.cells) != layout.width or not _is_surely_a_comment(row):
        return _is_surely_a_comment(row)
    if not is_first or (row.has_tabs and row.cells[0] != "#"):
        return False
    return not all(
        (cell := row.cells[column.position]) in column.labels or parse_tag(cell)
        for column in layout.tags
    )


def _count_comment(reading: Reading, row: TokenRow) -> None:
    reading.line = row.line
    reading.not_read("comment lines")
