"""Importing gold from a file, as a job."""

from collections.abc import Sequence
from typing import Any

from django.core.files import File
from django.db import transaction
from django.db.models import F

from annotation_platform.corpus import imports
from annotation_platform.corpus.chunks import chunks
from annotation_platform.corpus.matching import add_unmatched, matched_listings
from annotation_platform.corpus.models import Import
from annotation_platform.corpus.span_uploads import store_span_files
from annotation_platform.guidelines.gold import Proposal, create_many_gold
from annotation_platform.guidelines.gold_files import read_gold
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.labels import ensure_labels
from annotation_platform.projects.models import Project, User
from annotation_platform.projects.stored_files import local_path
from annotation_platform.projects.tokens import digest
from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.gold import gold_to_json

JOB = "import gold"


def start_gold_import(
    project: Project,
    actor: User,
    files: Sequence["File[Any]"],
    *,
    format_name: str,
    text_column: str = "",
) -> Import:
    source = store_span_files(project, actor, Import.Kind.GOLD, files, format_name)
    return imports.queue_import(source, JOB, {"format": format_name, "text_column": text_column})


def import_gold(import_id: int, progress: Progress) -> None:
    """All or nothing. Listings that are gold already stay as they are."""
    source = Import.objects.get(pk=import_id)
    if source.result is not None:
        return
    imports.undo_import(import_id)
    project, options = source.project, source.options
    with local_path(source.file) as path:
        read = read_gold(
            path,
            options["format"],
            name=source.name,
            text_column=options["text_column"],
        )
    _refuse_uncleaned(project, [each.document for each in read])
    progress(0.4)
    documents = {each.document.id: each.document for each in read}
    with matched_listings(source, documents) as listings, transaction.atomic():
        add_unmatched(source, documents, listings)
        proposals = [
            Proposal(listings[document.id], gold_to_json(gold), explanation)
            for document, gold, explanation in read
        ]
        # Beside labels that a lead chose, a new one is more likely a slip, which fails everyone.
        if not project.labels.exists():
            used = {span.label for each in read for item in each.gold for span in item.accepted}
            ensure_labels(project, source.created_by, sorted(used))
        added = create_many_gold(project, source.created_by, proposals, origin=source.name)
        imports.finish_import(source, progress, gold=len(added.questions), left_out=added.left_out)


def _refuse_uncleaned(project: Project, documents: Sequence[Document]) -> None:
    """Gold made on the raw corpus would show annotators what cleaning took out."""
    for chunk in chunks(documents):
        ids = {digest(document.text): document.id for document in chunk}
        changed = project.listings.filter(source_digest__in=ids).exclude(cleaned_digest="")
        if listing := changed.exclude(cleaned_digest=F("source_digest")).first():
            raise InputError(
                f"document {ids[listing.source_digest]!r} is a listing as it was before cleaning; "
                "make gold on the cleaned text"
            )
