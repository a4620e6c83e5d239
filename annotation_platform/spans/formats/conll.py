"""CoNLL: a token and its tag on each line, and an empty line after each sentence."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from annotation_platform.spans.dataset import Dataset, Document, Fillable
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.files import open_text, write_text
from annotation_platform.spans.formats.losses import Losses
from annotation_platform.spans.formats.span_sets import one_set_each, taggable
from annotation_platform.spans.formats.values import parse_listing_text
from annotation_platform.spans.span import Span, Spans, parse_spans, spans_to_json
from annotation_platform.spans.tokens import token_texts

# The metadata key that says a text is tokens with spaces between, so that they can be written back.
TOKENIZED = "tokenized"

_DOCSTART = "-DOCSTART-"
_TAG = re.compile(r"O|([BILUES])[-_](.+)", re.IGNORECASE)
_WORD = re.compile(r"[^ \t\r\n]+")


class _Token(NamedTuple):
    line: int
    cells: list[str]
    prefix: str
    label: str


_Sentence = list[_Token]


def read(dataset: Fillable, path: Path, name: str, text_column: str | None) -> None:
    """A document for each -DOCSTART-, or for each sentence where the file has none."""
    with open_text(path, name) as file:
        groups = _sentence_groups(file)
        column = _token_column([sentence for group in groups for sentence in group])
        for number, sentences in enumerate(groups, 1):
            key = f"{Path(name).stem}-{number}"
            try:
                text, dataset.reference[key] = _join(sentences, column)
            except InputError as error:
                raise error.at(None, sentences[0][0].line) from None
            dataset.documents[key] = Document(key, text, metadata={TOKENIZED: True})


def write(dataset: Dataset, path: Path, losses: Losses, *, bilou: bool = False) -> None:
    spans = one_set_each(dataset, losses)
    # Tagging a document that nobody annotated as all O would say that it has no entities.
    chosen = [d for d in dataset.documents.values() if d.id in spans or not spans]
    written = [document for document in chosen if document.text.strip()]
    losses.note("documents without annotation left out", len(dataset.documents) - len(chosen))
    losses.note("documents without annotation written as empty", 0 if spans else len(written))
    losses.note("empty documents left out", len(chosen) - len(written))
    losses.note(
        "documents written without their title or metadata",
        sum(bool(d.title or d.metadata.keys() - {TOKENIZED}) for d in written),
    )
    by_line = any("\n" in document.text.strip() for document in written)
    with write_text(path) as file:
        for document in chosen:
            own = spans.get(document.id, ())
            file.writelines(document_lines(document, own, losses, by_line=by_line, bilou=bilou))


def document_lines(
    document: Document,
    spans: Iterable[Span],
    losses: Losses,
    *,
    by_line: bool = False,
    bilou: bool = False,
) -> Iterator[str]:
    """One block of lines; or, `by_line`, a -DOCSTART- and a block for each line of the text."""
    kept = taggable(document.text, spans, losses)
    names = {span.label: tag_label(span.label) for span in kept}
    spaced = sum(names[span.label] != span.label for span in kept)
    losses.note("spans with _ for a space in their label", spaced)
    sentences: list[list[str]] = [[]]
    for stretch, label in _stretches(document.text, kept):
        if label is not None:
            words = _words(document, stretch)
            tags = _tags(len(words), names[label], bilou=bilou)
            sentences[-1].extend(f"{word}\t{tag}\n" for word, tag in zip(words, tags, strict=True))
            continue
        for number, line in enumerate(stretch.split("\n") if by_line else [stretch]):
            if number:
                sentences.append([])
            if words := _words(document, line):
                sentences[-1].append("\tO\n".join(words) + "\tO\n")
    if by_line and any(sentences):
        yield f"{_DOCSTART}\tO\n\n"
    yield from ("".join(sentence) + "\n" for sentence in sentences if sentence)


def tagged_tokens(document: Document, spans: Iterable[Span]) -> tuple[list[str], list[str]]:
    """The tokens that `document_lines` writes, and BIO tags with the labels as they are."""
    tokens: list[str] = []
    tags: list[str] = []
    for stretch, label in _stretches(document.text, taggable(document.text, spans, Losses())):
        words = _words(document, stretch)
        tokens += words
        tags += ["O"] * len(words) if label is None else _tags(len(words), label, bilou=False)
    return tokens, tags


def tag_label(label: str) -> str:
    return "_".join(label.split())  # most readers split a line at any white space


def _stretches(text: str, spans: Spans) -> Iterator[tuple[str, str | None]]:
    """Each is tokenized by itself, which cuts a token wherever a span starts or ends inside it."""
    done = 0
    for start, end, label in spans:
        yield text[done:start], None
        yield text[start:end], label
        done = end
    yield text[done:], None


def _words(document: Document, stretch: str) -> list[str]:
    if document.metadata.get(TOKENIZED) is True:
        return _WORD.findall(stretch)
    return token_texts(stretch)


def _tags(count: int, label: str, *, bilou: bool) -> list[str]:
    prefixes = "B" + "I" * (count - 1)
    if bilou:
        prefixes = prefixes[:-1] + "L" if count > 1 else "U"
    return [f"{prefix}-{label}" for prefix in prefixes]


def _sentence_groups(lines: Iterable[str]) -> list[list[_Sentence]]:
    groups: list[list[_Sentence]] = [[[]]]
    for number, line in enumerate(lines, 1):
        sentence = groups[-1][-1]
        if line.isspace():
            groups[-1].append([])
        elif line.split(maxsplit=1)[0] == _DOCSTART:
            groups.append([[]])
        elif token := _parse_line(number, line, may_be_comment=not sentence):
            sentence.append(token)
    filled = [[sentence for sentence in group if sentence] for group in groups]
    if len(groups) == 1:
        return [[sentence] for sentence in filled[0]]
    return [group for group in filled if group]


def _parse_line(number: int, line: str, *, may_be_comment: bool) -> _Token | None:
    if "\t" in line.strip():
        cells = [cell.strip(" ") for cell in line.strip(" \t\r\n").split("\t")]
    else:
        cells = _WORD.findall(line)
    tag = _TAG.fullmatch(cells[-1])
    if may_be_comment and line.startswith("# ") and (not tag or " = " in line):
        return None
    if len(cells) == 1 and cells[0] == "O" and line[0] in " \t":  # a token of white space
        return None
    if len(cells) < 2:
        raise InputError("a line must hold a token and its tag, a tab or space apart", line=number)
    if not tag:
        raise InputError(
            f"the last column holds {cells[-1][:40]!r}, not a tag such as O, B-Drug or I-Drug",
            line=number,
        )
    return _Token(number, cells, (tag.group(1) or "O").upper(), tag.group(2) or "")


def _token_column(sentences: list[_Sentence]) -> int:
    """The first column, unless that only numbers the tokens."""
    numbered = all(
        len(token.cells) > 2 and token.cells[0] in (str(position), str(position + 1))
        for sentence in sentences
        for position, token in enumerate(sentence)
    )
    return 1 if numbered else 0


def _join(sentences: list[_Sentence], column: int) -> tuple[str, Spans]:
    """One rule reads BIO, IOB1, BILOU and BIOES: an inner tag that continues nothing begins."""
    spans: list[Span] = []
    start = 0
    for sentence in sentences:
        open_label = None
        for token in sentence:
            end = start + len(token.cells[column])
            if token.prefix in "ILE" and token.label == open_label:
                spans[-1] = spans[-1]._replace(end=end)
            elif token.label:
                spans.append(Span(start, end, token.label))
            open_label = token.label if token.prefix in "BI" else None
            start = end + 1
    text = "\n".join(" ".join(token.cells[column] for token in line) for line in sentences)
    return parse_listing_text(text), parse_spans(spans_to_json(spans), len(text))
