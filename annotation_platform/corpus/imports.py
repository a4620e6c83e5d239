"""The life of an import, whatever it reads.

Listings are written hidden, in short transactions, so that a large file never blocks the crowd
on SQLite. One last transaction shows them all; a failure deletes them.
"""

from collections.abc import Mapping
from typing import Any

from django.core.files import File
from django.db import transaction

from annotation_platform.corpus.chunks import chunks
from annotation_platform.corpus.models import Import, Listing
from annotation_platform.projects import audit, jobs
from annotation_platform.projects.errors import Refusal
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


def staged_listing(source: Import, document: Document, line: int | None = None) -> Listing:
    return Listing(
        project_id=source.project_id,
        external_id=document.id,
        title=document.title,
        text=document.text,
        length=len(document.text),
        metadata=dict(document.metadata),
        source=source,
        source_line=line,
        source_digest=digest(document.text),
        staged=True,
    )


@transaction.atomic
def finish_import(source: Import, **counts: object) -> None:
    added = Listing.including_staged.filter(source=source).update(staged=False)
    source.result = {"listings": added, **counts}
    source.save(update_fields=["result"])
    audit.record(source.project, source.created_by, f"{source.kind} imported", file=source.name)


def undo_import(import_id: int) -> None:
    source = Import.objects.get(pk=import_id)
    if source.result is not None:
        return
    staged = Listing.including_staged.filter(source=source, staged=True)
    for ids in chunks(list(staged.values_list("pk", flat=True))):
        staged.filter(pk__in=ids).only("pk").delete()
    source.refused_rows.all().delete()
