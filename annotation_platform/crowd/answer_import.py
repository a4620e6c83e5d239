"""Answers that were collected elsewhere. They go into a batch of their own kind, with no HITs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from django.core.files import File
from django.db import transaction

from annotation_platform.corpus import imports
from annotation_platform.corpus.chunks import CHUNK_SIZE
from annotation_platform.corpus.matching import add_unmatched, matched_listings
from annotation_platform.corpus.models import Import
from annotation_platform.corpus.span_uploads import store_span_files
from annotation_platform.crowd.annotators import annotator_for
from annotation_platform.crowd.imported_batches import (
    ImportedAnswer,
    Incoming,
    add_imported_answers,
)
from annotation_platform.crowd.models import Annotator, Batch, BatchListing
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.labels import ensure_labels
from annotation_platform.projects.models import Project, User
from annotation_platform.projects.stored_files import local_path
from annotation_platform.spans import limits
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import read_into
from annotation_platform.spans.formats.spooling import Spool, spool
from annotation_platform.spans.span import spans_as_text
from annotation_platform.spans.text import check_text

JOB = "import answers"
_REFERENCE = "reference"
_VERIFY_FORMAT = "appen"


def start_answer_import(
    project: Project,
    actor: User,
    files: Sequence["File[Any]"],
    *,
    format_name: str,
    text_column: str = "",
    annotator: str = "",
    batch: Batch | None = None,
    name: str = "",
) -> Import:
    """`annotator` says whose spans these are where the file does not; `batch` is one to add to."""
    if batch and (batch.project_id != project.pk or not batch.is_from_file):
        raise Refusal("Answers can be added only to an imported batch of this project.")
    if batch and batch.verifies != (format_name == _VERIFY_FORMAT):
        raise Refusal("An Appen report verifies candidates, so it shares a batch only with others.")
    options = {
        "format": format_name,
        "text_column": text_column,
        "annotator": check_text(annotator, "the annotator's name", limits.ID_CHARACTERS),
        "batch": batch and batch.pk,
        "name": check_text(name, "the batch's name", 80),
    }
    source = store_span_files(project, actor, Import.Kind.ANSWERS, files, format_name)
    return imports.queue_import(source, JOB, options)


def import_answers(import_id: int, progress: Progress) -> None:
    """All or nothing: half of a crowd's answers would give wrong figures."""
    source = Import.objects.get(pk=import_id)
    if source.result is not None:
        return
    imports.undo_import(import_id)
    with spool() as read:
        _read(source, read)
        progress(0.4)
        with matched_listings(source, read.documents) as listings:
            progress(0.6)
            with transaction.atomic():
                add_unmatched(source, read.documents, listings)
                imports.finish_import(source, progress, **_store(source, read, listings))


def _read(source: Import, into: Spool) -> None:
    options = source.options
    text_column, keep_annotators = options["text_column"] or None, not options["annotator"]
    with local_path(source.file) as path:
        read_into(into, path, options["format"], source.name, text_column, keep_annotators)
    if not into.answers and not into.reference:
        raise InputError("holds no answers. Import plain text as listings.", file=source.name)


def _store(source: Import, read: Spool, listings: Mapping[str, int]) -> dict[str, Any]:
    labels = read.answers.labels | {s.label for spans in read.reference.values() for s in spans}
    ensure_labels(source.project, source.created_by, sorted(labels))
    stem = Path(source.name).stem
    title, chosen = source.options["name"] or stem[:80], source.options["batch"]
    expert = source.options["annotator"] or (_REFERENCE if read.answers else stem)
    batch_ids = []

    def add(incoming: Incoming, name: str, batch_id: int | None) -> Counter[str]:
        batch, counts = add_imported_answers(source, incoming, name, batch_id)
        if source.options["format"] == _VERIFY_FORMAT:
            _store_candidates(batch, read, listings)
        batch_ids.append(batch.pk)
        return counts

    if not read.answers:
        counts = add(_reference_rows(source, read, listings, expert), title, chosen)
    else:
        counts = add(_crowd_rows(source, read, listings), title, chosen)
        if read.reference:  # it is kept apart: it must not vote on itself
            apart = add(
                _reference_rows(source, read, listings, expert), f"{title} (reference)", None
            )
            counts.update(reference=apart["answers"], duplicates=apart["duplicates"])
    return {**counts, "batches": batch_ids}


def _store_candidates(batch: Batch, read: Spool, listings: Mapping[str, int]) -> None:
    """This makes it a verify batch, whose candidates are scored and become alternatives."""
    units = {listings[key]: each.metadata["candidates"] for key, each in read.documents.items()}
    entries = [entry for entry in batch.entries.all() if entry.listing_id in units]
    for entry in entries:
        entry.clusters = [[(each["start"], each["end"]) for each in units[entry.listing_id]]]
    BatchListing.objects.bulk_update(entries, ["clusters"], CHUNK_SIZE)
    batch.task = Batch.Task.VERIFY
    batch.save(update_fields=["task"])


def _crowd_rows(source: Import, read: Spool, listings: Mapping[str, int]) -> Incoming:
    kind = Annotator.Kind.CROWD
    annotators = {name: _annotator_id(source, name, kind) for name in read.answers.annotators}

    def rows() -> Iterator[ImportedAnswer]:
        for document, answers in groupby(read.answers.rows(), attrgetter("document")):
            listing_id = listings[document]
            for answer in answers:
                yield ImportedAnswer(
                    listing_id=listing_id,
                    annotator_id=annotators[answer.annotator],
                    spans=answer.spans,
                    span_count=answer.span_count,
                    rejected=bool(answer.rejected),
                    comment=answer.comment,
                    seconds=answer.seconds,
                )

    return rows


def _reference_rows(
    source: Import, read: Spool, listings: Mapping[str, int], name: str
) -> Incoming:
    expert = _annotator_id(source, name, Annotator.Kind.EXPERT)
    return lambda: (
        ImportedAnswer(listings[document], expert, spans_as_text(spans), len(spans), rejected=False)
        for document, spans in read.reference.items()
    )


def _annotator_id(source: Import, name: str, kind: str) -> int:
    issuer = "mturk" if source.options["format"] == "mturk-csv" else "import"
    return annotator_for(source.project, issuer, name, name=name, kind=kind).pk
