"""Listings from a table: preview, choose the columns, import."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

from django.core.files import File

from annotation_platform.corpus import changes, imports
from annotation_platform.corpus.chunks import chunks
from annotation_platform.corpus.inserting import insert_rows
from annotation_platform.corpus.models import Import, Listing, RefusedRow, SkippedRow
from annotation_platform.db.steps import Steps
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.models import Project, User
from annotation_platform.projects.stored_files import local_path
from annotation_platform.projects.tokens import digest
from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.listings import Columns, guess_columns, read_listings
from annotation_platform.spans.formats.tables import BadRow, Row, Table, open_table
from annotation_platform.spans.formats.values import storable

JOB = "import listings"
PREVIEW_ROWS = 8


@dataclass(frozen=True)
class Preview:
    columns: list[str]
    sheets: list[str]
    rows: list[list[Any]]
    guess: Columns


def upload_listings(project: Project, actor: User, file: "File[Any]") -> Import:
    """Keep a file that can be read as a table. Nothing is imported yet."""
    source = imports.store_upload(project, actor, Import.Kind.LISTINGS, file)
    try:
        preview_listings(source)
    except InputError:
        source.file.delete(save=False)
        source.delete()
        raise
    return source


def preview_listings(source: Import, sheet: str = "") -> Preview:
    if source.result is not None:
        raise Refusal("This import is done, and its file is not kept.")
    with _open(source, sheet) as table:
        rows = [row for row in islice(table.rows(), PREVIEW_ROWS) if isinstance(row, Row)]
        guess = guess_columns(table)
    cells = [[row.values.get(column) for column in table.columns] for row in rows]
    return Preview(storable(table.columns), table.sheets, storable(cells), guess)


def start_listing_import(source: Import, columns: Columns, sheet: str = "") -> Import:
    if source.kind != Import.Kind.LISTINGS:
        raise Refusal("This upload holds answers, not a table of listings.")
    if not source.can_start:
        raise Refusal("This import has been started already.")
    # Reading one row raises now, and not in the job, where a column does not exist.
    with _open(source, sheet, columns.text) as table:
        next(read_listings(table, columns), None)
    options = {"text": columns.text, "title": columns.title, "id": columns.id, "sheet": sheet}
    return imports.queue_import(source, JOB, options)


def import_listings(import_id: int, progress: Progress) -> None:
    source = Import.objects.get(pk=import_id)
    if source.result is not None:
        return
    imports.begin_import(source)
    change = changes.unfinished(JOB, import_id)
    counts = change.notes if change else _stage_file(source, progress)
    steps = imports.finishing(source, **counts)
    changes.carry_out(source.project, JOB, import_id, steps, progress, notes=counts)


def importing_skipped_rows(source: Import) -> Steps:
    """After listings were deleted, the rows that repeated them are duplicates no longer."""
    for ids in chunks(list(source.skipped_rows.order_by("line").values_list("pk", flat=True)), 250):
        yield
        skipped = SkippedRow.objects.filter(pk__in=ids).order_by("line")
        rows = [(row.line, Document(**row.document)) for row in skipped]
        skipped.delete()
        counts = _add(source, rows, staged=False)
        source.refresh_from_db(fields=["result"])
        counts.update(source.result, duplicates=-len(rows))
        source.result = dict(counts)
        source.save(update_fields=["result"])


def _stage_file(source: Import, progress: Progress) -> dict[str, int]:
    options = source.options
    columns = Columns(text=options["text"], title=options["title"], id=options["id"])
    counts: Counter[str] = Counter()
    with _open(source, options["sheet"], columns.text) as table:
        for rows in chunks(read_listings(table, columns)):
            progress(0.9 * table.progress)
            counts += _add(source, rows, staged=True)
    return {"duplicates": counts["duplicates"], "refused": counts["refused"]}


@contextmanager
def _open(source: Import, sheet: str, text_column: str | None = None) -> Iterator[Table]:
    with local_path(source.file) as path:
        yield open_table(path, name=source.name, text_column=text_column, sheet=sheet or None)


def _add(
    source: Import, rows: Sequence[tuple[int, Document] | BadRow], *, staged: bool
) -> Counter[str]:
    refused = [row for row in rows if isinstance(row, BadRow)]
    read = [(row[0], row[1]) for row in rows if not isinstance(row, BadRow)]
    known = dict(
        Listing.including_staged.filter(
            project_id=source.project_id, external_id__in=[document.id for _, document in read]
        ).values_list("external_id", "source_digest")
    )
    new, same_texts = [], _known_under_another_id(source, [document for _, document in read])
    skipped = []
    for line, document in read:
        text_digest = digest(document.text)
        if document.id not in known and text_digest not in same_texts:
            known[document.id] = text_digest
            new.append((line, document))
        elif known.get(document.id, text_digest) != text_digest:
            refused.append(BadRow(line, f"the id {document.id!r} belongs to another text"))
        else:
            skipped.append((line, json.dumps(asdict(document))))
    imports.insert_listings(source, new, staged=staged)
    insert_rows(SkippedRow(source=source), ["line", "document"], skipped, plain=True)
    RefusedRow.objects.bulk_create(
        RefusedRow(source=source, line=row.line, cause=row.cause) for row in refused
    )
    return Counter(listings=len(new), refused=len(refused), duplicates=len(skipped))


def _known_under_another_id(source: Import, documents: list[Document]) -> set[str]:
    """Digests of texts that came before, where this import or that one had no id column."""
    digests = [digest(document.text) for document in documents]
    earlier = Listing.objects.filter(project_id=source.project_id, source_digest__in=digests)
    if source.options["id"]:
        earlier = earlier.filter(source__options__id="")
    return set(earlier.values_list("source_digest", flat=True))
