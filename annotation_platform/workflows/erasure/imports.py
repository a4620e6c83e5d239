"""Taking an annotator's name out of what imports have left behind."""

from functools import partial
from pathlib import Path

from django.db import transaction

from annotation_platform.corpus.cleaning_preview import REPEATS
from annotation_platform.corpus.imports import keep_report, undo_import
from annotation_platform.corpus.models import Import, Listing
from annotation_platform.crowd.models import Annotator
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Project
from annotation_platform.releases.names import Names, holds_name
from annotation_platform.spans.reading_report import Report


def erase_from_imports(annotator: Annotator) -> None:
    """Erase an annotator from imports.

    Call it in the same transaction, before their identity goes.
    """
    project, key = annotator.project, annotator.identity.key
    _delete_unfinished_uploads(project)
    for source in project.imports.filter(options__annotator=key):
        source.options["annotator"] = ""
        source.save(update_fields=["options"])
    theirs = list(project.imports.filter(pk__in=annotator.answers.values("source")))
    _rename_listings(project, theirs, key)
    _forget_places(project, theirs, key)
    for source in theirs:
        if Path(source.name).stem == key or holds_name(source.name, key):
            _rename_file(source, f"Annotator {annotator.pk}")


def _delete_unfinished_uploads(project: Project) -> None:
    """Delete the uploads that nobody has read to the end, since any of them may hold the name."""
    for source in project.imports.filter(result__isnull=True).select_related("job"):
        if not source.can_start:
            raise Refusal("An import is under way. Try again when it has ended.")
        undo_import(source.pk)
        if source.listings.exists():  # a take-back has left it, for a listing that is in use
            continue
        transaction.on_commit(partial(source.file.storage.delete, source.file.name))
        source.delete()
        if source.job:  # its error can quote the file
            source.job.delete()


def _rename_listings(project: Project, sources: list[Import], key: str) -> None:
    """Rename listings that were named after a file. Releases keep their own copy of an id."""
    names, renamed = Names(project), {}
    taken = set(project.listings.values_list("external_id", flat=True)) if sources else set()
    listings = []
    for listing in Listing.objects.filter(source__in=sources).iterator():
        old = listing.external_id
        if (holds_name(old, key) or old.startswith(f"{key}-")) and (
            new := names.released_id(listing)
        ) != old:
            listing.external_id = renamed[old] = f"{new}~{listing.pk}" if new in taken else new
            taken.add(listing.external_id)
            listings.append(Listing(pk=listing.pk, external_id=listing.external_id))
    if not renamed:
        return
    Listing.objects.bulk_update(listings, ["external_id"], batch_size=500)
    repeats = project.listings.filter(drop_detail__startswith=REPEATS)
    for pk, detail in list(repeats.values_list("pk", "drop_detail")):
        if new := renamed.get(detail.removeprefix(REPEATS), ""):
            project.listings.filter(pk=pk).update(drop_detail=REPEATS + new)
    for entry in project.audit_log.filter(detail__has_key="listing"):
        if new := renamed.get(entry.detail["listing"], ""):
            entry.detail["listing"] = new
            entry.save(update_fields=["detail"])


def _forget_places(project: Project, theirs: list[Import], key: str) -> None:
    """Remove the places from reports, since they name files and quote them. The counts stay."""
    for source in project.imports.filter(report__isnull=False).only("report"):
        report = Report.from_json(source.report)
        places = (str(place) for finding in report.findings for place in finding.places)
        if source in theirs or any(holds_name(place, key) for place in places):
            for finding in report.findings:
                finding.places = []
            keep_report(source, report)


def _rename_file(source: Import, stem: str) -> None:
    """Rename a file, whose name its annotator and batch took if it named nobody itself."""
    project, old = source.project, source.name
    source.name = stem + Path(old).suffix
    source.save(update_fields=["name"])
    entries = project.audit_log.filter(action="answers imported", detail__file=old)
    entries.update(detail={"file": source.name})
    batches = project.batches.filter(pk__in=source.answers.values("batch"))
    title = Path(old).stem[:80]
    batches.filter(name=title).update(name=stem)
    batches.filter(name=f"{title} (reference)").update(name=f"{stem} (reference)")
