"""The life of an import, whatever it reads.

A table's listings are written hidden, in short transactions, so that a large file never blocks the
crowd on SQLite. One last transaction shows them all; a failure deletes them. Those that come with
spans are written together with the spans, in that last transaction.
"""

import json
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import starmap
from typing import Any

from django.core.files import File
from django.db import transaction

from annotation_platform.corpus.chunks import chunks
from annotation_platform.corpus.freezing import hold_texts, is_frozen
from annotation_platform.corpus.inserting import insert_rows
from annotation_platform.corpus.models import Import, Listing
from annotation_platform.projects import audit, jobs
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.locks import locked
from annotation_platform.projects.models import Project, User
from annotation_platform.projects.tokens import digest
from annotation_platform.spans import limits
from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError


def store_upload(project: Project, actor: User, kind: Import.Kind, file: "File[Any]") -> Import:
    name = file.name or "upload"
    if file.size > limits.UPLOAD_BYTES:
        raise InputError(f"larger than the limit of {limits.UPLOAD_BYTES // 10**6} MB", file=name)
    return project.imports.create(kind=kind, file=file, name=name, created_by=actor)


@transaction.atomic
def queue_import(source: Import, job_kind: str, options: Mapping[str, Any]) -> Import:
    source = locked(source)
    if not source.can_start:
        raise Refusal("This import has been started already.")
    source.options = dict(options)
    source.job = jobs.enqueue(source.project, job_kind, source.pk, lane=corpus_lane(source.project))
    source.save(update_fields=["options", "job"])
    return source


def corpus_lane(project: Project) -> str:
    """One job at a time changes a project's listings, so each sees all that came before."""
    return f"corpus {project.pk}"


def insert_listings(
    source: Import, documents: Iterable[tuple[int | None, Document]], *, staged: bool
) -> None:
    """Each document comes with its line in the file, where that is known."""
    insert_rows(
        Listing(project_id=source.project_id, source=source, staged=staged),
        ["external_id", "title", "text", "length", "metadata", "source_line", "source_digest"],
        starmap(_listing_row, documents),
        plain=True,
    )


def _listing_row(line: int | None, document: Document) -> tuple[object, ...]:
    text, metadata = document.text, json.dumps(dict(document.metadata))
    return document.id, document.title, text, len(text), metadata, line, digest(text)


@transaction.atomic
def finish_import(source: Import, progress: Progress, **counts: object) -> None:
    progress(1)  # in this transaction, so a cancelled or replaced attempt cannot commit
    added = Listing.including_staged.filter(source=source)
    added.filter(staged=True).update(staged=False)
    source.result = {"listings": added.count(), **counts}
    source.save(update_fields=["result"])
    audit.record(source.project, source.created_by, f"{source.kind} imported", file=source.name)
    # The upload holds uncleaned text and marketplace ids, which must stay erasable.
    transaction.on_commit(partial(source.file.storage.delete, source.file.name))


def undo_import(import_id: int) -> None:
    """Also clears what a dead neighbour in the lane left, or this import would build on it."""
    source = Import.objects.get(pk=import_id)
    if source.result is not None:
        return
    staged = Listing.including_staged.filter(project_id=source.project_id, staged=True)
    for ids in chunks(list(staged.values_list("pk", flat=True))):
        staged.filter(pk__in=ids).only("pk").delete()
    source.refused_rows.all().delete()


@transaction.atomic
def take_back_import(source: Import, actor: User) -> None:
    """Delete an import with its listings, as after choosing the wrong columns."""
    project = source.project
    hold_texts(project)
    if project.jobs.filter(lane=corpus_lane(project), finished_at=None).exists():
        raise Refusal("An import or a cleaning is under way. Try again when it has ended.")
    if source.kind != Import.Kind.LISTINGS and source.result is not None:
        raise Refusal("Imported spans are never deleted.")
    if used := source.listings.filter(is_frozen()).count():
        raise Refusal(
            f"{used:,} of its listings are in a batch or in other use, so it has to stay."
        )
    for ids in chunks(
        list(Listing.including_staged.filter(source=source).values_list("pk", flat=True))
    ):
        Listing.including_staged.filter(pk__in=ids).only("pk").delete()
    project.cleanings.filter(applied_at=None).update(outdated=True)
    audit.record(project, actor, "import taken back", file=source.name)
    transaction.on_commit(partial(source.file.storage.delete, source.file.name))
    source.delete()
