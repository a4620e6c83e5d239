"""Answers that were collected elsewhere. They go into a batch of their own kind, with no HITs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from django.core.files import File
from django.db import transaction

from annotation_platform.corpus import imports
from annotation_platform.corpus.chunks import CHUNK_SIZE
from annotation_platform.corpus.matching import match_or_stage
from annotation_platform.corpus.models import Import
from annotation_platform.corpus.span_uploads import store_span_files
from annotation_platform.crowd.annotators import annotator_for
from annotation_platform.crowd.imported_batches import ImportedAnswer, add_imported_answers
from annotation_platform.crowd.models import Annotator, Batch, BatchListing
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.labels import ensure_labels
from annotation_platform.projects.models import Project, User
from annotation_platform.projects.stored_files import local_path
from annotation_platform.spans import dataset, limits
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.formats.spooling import spooled_documents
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
    with spooled_documents() as documents:
        read = _read(source, dataset.Dataset(documents))
        progress(0.4)
        listings = match_or_stage(source, documents)
        progress(0.6)
        with transaction.atomic():
            imports.finish_import(source, progress, **_store(source, read, listings))


def _read(source: Import, into: dataset.Dataset) -> dataset.Dataset:
    options = source.options
    with local_path(source.file) as path:
        read = read_dataset(
            path,
            options["format"],
            text_column=options["text_column"] or None,
            name=source.name,
            keep_annotators=not options["annotator"],
            into=into,
        )
    if not read.answers and not read.reference:
        raise InputError("holds no answers. Import plain text as listings.", file=source.name)
    return read


def _store(source: Import, read: dataset.Dataset, listings: Mapping[str, int]) -> dict[str, Any]:
    stem = Path(source.name).stem
    name = source.options["annotator"] or (_REFERENCE if read.answers else stem)
    reference = [dataset.Answer(key, name, spans) for key, spans in read.reference.items()]
    labels = {span.label for answer in [*read.answers, *reference] for span in answer.spans}
    ensure_labels(source.project, source.created_by, sorted(labels))

    title, chosen = source.options["name"] or stem[:80], source.options["batch"]
    # Beside a crowd's answers, the reference is kept apart: it must not vote on itself.
    parts = (
        [(read.answers, title, chosen), (reference, f"{title} (reference)", None)]
        if read.answers
        else [(reference, title, chosen)]
    )
    counts: Counter[str] = Counter()
    batch_ids = []
    for answers, batch_name, batch_id in parts:
        if answers:
            kind = Annotator.Kind.EXPERT if answers is reference else Annotator.Kind.CROWD
            rows = _answer_rows(source, answers, listings, kind)
            batch, new = add_imported_answers(source, rows, batch_name, batch_id)
            if source.options["format"] == _VERIFY_FORMAT:
                _store_candidates(batch, read, listings)
            batch_ids.append(batch.pk)
            counts.update(duplicates=len(rows) - len(new))
            if answers is reference and read.answers:
                counts.update(reference=len(new))
            else:
                counts.update(answers=len(new), spans=sum(len(row.spans) for row in new))
    return {**counts, "batches": batch_ids}


def _store_candidates(batch: Batch, read: dataset.Dataset, listings: Mapping[str, int]) -> None:
    """This makes it a verify batch, whose candidates are scored and become alternatives."""
    units = {listings[key]: each.metadata["candidates"] for key, each in read.documents.items()}
    entries = [entry for entry in batch.entries.all() if entry.listing_id in units]
    for entry in entries:
        entry.clusters = [[(each["start"], each["end"]) for each in units[entry.listing_id]]]
    BatchListing.objects.bulk_update(entries, ["clusters"], CHUNK_SIZE)
    batch.task = Batch.Task.VERIFY
    batch.save(update_fields=["task"])


def _answer_rows(
    source: Import, answers: Sequence[dataset.Answer], listings: Mapping[str, int], kind: str
) -> list[ImportedAnswer]:
    issuer = "mturk" if source.options["format"] == "mturk-csv" else "import"
    annotators = {
        name: annotator_for(source.project, issuer, name, name=name, kind=kind).pk
        for name in dict.fromkeys(answer.annotator for answer in answers)
    }
    return [
        ImportedAnswer(
            listing_id=listings[answer.document],
            annotator_id=annotators[answer.annotator],
            spans=answer.spans,
            rejected=answer.rejected,
            comment=answer.comment,
            seconds=answer.seconds,
        )
        for answer in answers
    ]
