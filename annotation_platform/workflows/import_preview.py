"""Showing a lead what a file holds, in whichever format, before any of it is stored."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from django.core.files import File
from django.db import transaction

from annotation_platform.corpus import imports, listing_import
from annotation_platform.corpus.models import Import
from annotation_platform.corpus.span_uploads import IMPORT_FORMATS, TABLE, store_files
from annotation_platform.crowd.batches import answer_import
from annotation_platform.db.locks import locked
from annotation_platform.projects import jobs
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.models import Project, User
from annotation_platform.projects.stored_files import local_path
from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import ReadOptions, recognise_spans
from annotation_platform.spans.formats.common.values import storable
from annotation_platform.spans.formats.listings import Columns
from annotation_platform.spans.formats.reading.archives import unpacked_bytes
from annotation_platform.spans.formats.reading.spooling import Spool, spool
from annotation_platform.spans.reading_report import Report
from annotation_platform.spans.span import Span, Spans, spans_to_json

JOB = "preview import"

Options = dict[str, Any]

_READ_AT_ONCE = 250_000  # bytes; a larger file is read by a job
_EXAMPLES = 5
_LANES = 5
_CONTEXT, _EXCERPT = 100, 600  # characters


def upload(
    project: Project,
    actor: User,
    files: Sequence["File[Any]"],
    *,
    format_name: str = "",
    encoding: str = "",
) -> Import:
    """Store the files and preview them. Without `format_name`, the format is detected."""
    options = _options({"format": format_name, "encoding": encoding})
    source = store_files(project, actor, Import.Kind.LISTINGS, files, format_name)
    return _preview(source, options)


def preview_again(source: Import, settings: Mapping[str, Any]) -> Import:
    """Preview with new `settings`: the format, the annotator, and `ReadOptions` and `Columns`.

    Its "batch" and "name" do not change the reading. They are kept for the next form.
    """
    options = _options(settings)
    if any(options[key] != source.options.get(key, "") for key in ("sheet", "encoding")):
        options |= Columns("")._asdict()  # they were chosen among other columns
    batch = settings.get("batch")
    destination = {"batch": batch and batch.pk, "name": settings.get("name", "")}
    return _preview(source, options | destination)


def start(source: Import, settings: Mapping[str, Any]) -> bool:
    """Import the file, with the "batch" or the "name" among the settings for its answers.

    Settings that were not previewed get a preview instead, and the result is false. Only a table
    whose new preview has nothing new to report goes ahead.
    """
    if _options(settings) != _options(source.options) or source.report is None:
        seen = (source.report or {}).get("findings", [])
        was_table, sheet = listing_import.is_table(source), source.options.get("sheet", "")
        source = preview_again(source, settings)
        is_same_table = (
            was_table and listing_import.is_table(source) and source.options["sheet"] == sheet
        )
        if not is_same_table or source.report is None or source.report["findings"] != seen:
            return False
    if source.kind == Import.Kind.ANSWERS:
        batch, name = settings.get("batch"), settings.get("name", "")
        answer_import.start_previewed_answers(source, batch=batch, name=name)
    else:
        imports.queue_import(source, listing_import.JOB, source.options)
    return True


def make_preview(import_id: int, progress: Progress) -> None:
    if (source := Import.objects.filter(pk=import_id).first()) is None or not source.can_start:
        return
    asked, report = dict(source.options), None
    try:
        report, preview = _read(source, progress)
    except (InputError, Refusal) as error:
        preview = {"error": str(error)}
    with transaction.atomic():
        stored = Import.objects.select_for_update().filter(pk=import_id).first()
        if stored and stored.can_start and stored.options == asked:  # else a later one counts
            source.report = None if report is None else report.as_json()
            source.preview = storable(preview)
            source.save(update_fields=["kind", "options", "report", "preview"])


def _options(settings: Mapping[str, Any]) -> Options:
    names = ("format", "annotator", *Columns._fields)
    options = {name: settings.get(name) or "" for name in names}
    if options["format"] and options["format"] not in IMPORT_FORMATS:
        raise InputError(f"the format must be one of {', '.join(IMPORT_FORMATS)}")
    return options | ReadOptions.among(settings).as_json()


def _preview(source: Import, options: Options) -> Import:
    is_small = _is_small(source)
    with transaction.atomic():
        source = locked(source)
        if not source.can_start:
            raise Refusal("This import has been started already.")
        source.options, source.report, source.preview, source.job = options, None, None, None
        source.preview_job = None if is_small else jobs.enqueue(source.project, JOB, source.pk)
        source.save(update_fields=["options", "report", "preview", "job", "preview_job"])
    if is_small:
        make_preview(source.pk, lambda fraction: None)
        source.refresh_from_db()
    return source


def _is_small(source: Import) -> bool:
    if source.file.size > _READ_AT_ONCE:
        return False
    with local_path(source.file) as path:
        return unpacked_bytes(path) <= _READ_AT_ONCE


def _read(source: Import, progress: Progress) -> tuple[Report, dict[str, Any]]:
    """Read an upload, and fill in what was left open: its format, kind and a table's columns."""
    options = source.options
    if not options["format"]:
        options["format"] = _told_format(source)
    if listing_import.is_table(source):
        source.kind = Import.Kind.LISTINGS
        if not options["text"]:
            options |= listing_import.preview_listings(source, options["sheet"]).guess._asdict()
        return listing_import.check_table(source, progress), {}
    with spool() as read:
        report = answer_import.read_answers(source, read)
        progress(0.9)
        options["format"] = report.format
        source.kind = (
            Import.Kind.ANSWERS if read.answers or read.reference else Import.Kind.LISTINGS
        )
        return report, {"examples": _examples(read)}


def _told_format(source: Import) -> str:
    """Detect the format. It fails rather than guess, so naming the encoding tries it again."""
    with local_path(source.file) as path:
        if found := recognise_spans(path, source.name, imports.read_options(source)):
            return found
    if source.name.lower().endswith(".zip"):
        cause = "cannot tell the format of these files; tables are imported one at a time"
        raise InputError(cause, file=source.name)
    try:
        listing_import.preview_listings(source, source.options["sheet"])
    except InputError as error:
        cause = f"cannot tell its format, and cannot read it as a table: {error.cause}"
        raise InputError(cause, file=source.name, line=error.line) from None
    return TABLE


def _examples(read: Spool) -> list[dict[str, Any]]:
    """The first documents with spans, or else the first documents."""
    answers = ((each.document, each.spans) for each in read.answers)
    marked: dict[str, None] = {}
    for key, spans in chain(read.reference.items(), answers):
        if spans:
            marked[key] = None
        if len(marked) == _EXAMPLES:
            break
    lanes: dict[str, list[tuple[str, Spans]]] = {
        key: [("", read.reference[key])] if key in read.reference else []
        for key in marked or islice(read.documents, _EXAMPLES)
    }
    for document, spans in read.answers.on(lanes):
        lanes[document].append((f"#{len(lanes[document]) + 1}", spans))
    return [_example(read.documents[key], own[:_LANES]) for key, own in lanes.items()]


def _example(document: Document, lanes: Sequence[tuple[str, Spans]]) -> dict[str, Any]:
    """The stretch of the text around its first span."""
    first = min((span.start for _, spans in lanes for span in spans), default=0)
    start = max(0, first - _CONTEXT)
    end = start + _EXCERPT
    lead, tail = "…" * (start > 0), "…" * (end < len(document.text))

    def within(spans: Iterable[Span]) -> list[Span]:
        shift = len(lead) - start
        return [Span(s + shift, min(e, end) + shift, label) for s, e, label in spans if s < end]

    return {
        "id": document.id,
        "text": lead + document.text[start:end] + tail,
        "lanes": [{"tag": tag, "spans": spans_to_json(within(spans))} for tag, spans in lanes],
    }
