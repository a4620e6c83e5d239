"""Cleaning a table into a documents.jsonl, with only a few listings in memory."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any

from annotation_platform.spans import limits
from annotation_platform.spans.cleaning.columns import vendor_name, vendor_names
from annotation_platform.spans.cleaning.findings import Findings
from annotation_platform.spans.cleaning.funnel import Funnel, funnel_report
from annotation_platform.spans.cleaning.rewriting import Rewriter
from annotation_platform.spans.cleaning.settings import Settings
from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.files import write_text
from annotation_platform.spans.formats.common.json_lines import dump_line
from annotation_platform.spans.formats.common.values import document_record
from annotation_platform.spans.formats.listings import EMPTY_TEXT, Columns, read_listings
from annotation_platform.spans.formats.reading.rule import Reading
from annotation_platform.spans.formats.tables.opening import BadRow, Row, Table

# A stage that runs over many listings in a row finds its tables in the processor's cache.
_AT_ONCE = 200


def clean_table(
    table: Table,
    columns: Columns,
    settings: Settings,
    key: bytes,
    output: Path,
    reading: Reading,
    values_output: Path | None = None,
) -> dict[str, Any]:
    """`values_output` gets a line for each value that was replaced or looks like a contact.

    The `reading` counts the rows that are left out because they cannot be read.
    """
    funnel, findings = Funnel(settings), Findings()
    rewriter = _rewriter(table, columns.text, settings, key)
    read, changed = 0, Counter[str]()
    survivors: list[tuple[int, str]] = []
    # Near duplicates are known only at the end, so the survivors wait on disk.
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as waiting:
        documents = _documents(reading, table, columns)
        while group := list(islice(documents, _AT_ONCE)):
            rewritten, kept = [rewriter.rewrite_parts(document) for document in group], []
            for cleaned, parts in rewritten:
                read += 1
                changed.update({step for part in parts for step in part.steps})
                findings.add(read, parts)
                if funnel.add(read, cleaned.text):
                    survivors.append((read, cleaned.id))
                    kept.append(cleaned)
            waiting.writelines(dump_line(document_record(each)) for each in kept)
        if not read:
            raise InputError("found no listings", file=table.name)
        drops, ids = funnel.finish(), set[str]()
        waiting.seek(0)
        with write_text(output) as file:
            for (number, name), line in zip(survivors, waiting, strict=True):
                if number not in drops:
                    file.write(_renamed(line, name, number) if name in ids else line)
                    ids.add(name)
    if values_output:
        with write_text(values_output) as file:
            file.writelines(dump_line(asdict(each)) for each in findings.rarest_first())
    return funnel_report(settings, read, drops, changed) | {"values": findings.summary()}


def _rewriter(table: Table, text_column: str, settings: Settings, key: bytes) -> Rewriter:
    column, names = settings.vendor_column, set[str]()

    def listings() -> Iterator[tuple[str, str]]:
        """The same pass over the file gathers the names."""
        for row in table.rows():
            if isinstance(row, Row):
                cells = dict(row.values)
                text = str(cells.pop(text_column, ""))
                names.update(vendor_names(cells, column))
                yield vendor_name(cells, column), text

    return Rewriter(settings, key, names, listings())


def _documents(reading: Reading, table: Table, columns: Columns) -> Iterator[Document]:
    for row in read_listings(table, columns):
        if isinstance(row, BadRow) and row.cause != EMPTY_TEXT:
            reading.bad_record(row.line, row.cause)
        else:  # the funnel counts an empty text among the short ones
            reading.record(row[0])
            yield Document("", "") if isinstance(row, BadRow) else _unnested(row[1])
    reading.report.include(table.report)
    reading.refuse_if_mostly_bad()


def _unnested(document: Document) -> Document:
    """A documents.jsonl holds its other columns under "metadata" already."""
    nested = document.metadata.get("metadata")
    only_nested = isinstance(nested, dict) and len(document.metadata) == 1
    return replace(document, metadata=document.metadata["metadata"]) if only_nested else document


def _renamed(line: str, name: str, number: int) -> str:
    """The exchange format needs each id once; a table may repeat one."""
    suffix = f"~{number}"
    return dump_line(json.loads(line) | {"id": name[: limits.ID_CHARACTERS - len(suffix)] + suffix})
