"""Working out what a cleaning would do. No listing changes here."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import chain
from typing import Any

from django.db import transaction

from annotation_platform.corpus.changes import corpus_lane, require_no_change
from annotation_platform.corpus.chunks import chunks
from annotation_platform.corpus.freezing import hold_texts, is_frozen
from annotation_platform.corpus.inserting import insert_rows
from annotation_platform.corpus.models import (
    Cleaning,
    Listing,
    Original,
    PlannedChange,
    PseudonymKey,
)
from annotation_platform.corpus.search import metadata_columns
from annotation_platform.db.steps import Steps, deleting, write_in_steps
from annotation_platform.projects import jobs
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.models import Project, User
from annotation_platform.projects.tokens import digest
from annotation_platform.spans.cleaning.funnel import Drop, Funnel, funnel_report
from annotation_platform.spans.cleaning.language import check_languages
from annotation_platform.spans.cleaning.rewriting import Rewriter, vendor_name
from annotation_platform.spans.cleaning.settings import Settings, guess_vendor_column
from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.table import find_column

JOB = "preview cleaning"
SAMPLES_PER_STEP = 3
REPEATS = "repeats "  # followed by the external id of the listing that a dropped one repeats
_PLANNED = ("listing_id", "title", "text", "length", "metadata", "cleaned_digest")


def usual_settings(project: Project) -> Settings:
    """Those last applied, so that a later run does not bring names back by oversight."""
    if last := project.cleanings.exclude(applied_at=None).first():
        return Settings(**last.settings)
    return Settings(vendor_column=guess_vendor_column(metadata_columns(project)))


@transaction.atomic
def start_preview(project: Project, actor: User, **changed_settings: Any) -> Cleaning:
    """`changed_settings` are fields of `Settings`. Earlier previews can no longer be applied."""
    settings = replace(usual_settings(project), **changed_settings)
    check_languages(settings.language_codes)
    if not project.listings.exists():
        raise Refusal("There is nothing to clean yet. Import listings first.")
    column = settings.vendor_column
    if column and not (
        find_column(metadata_columns(project), column)
        or project.listings.filter(metadata__has_key=column).exists()
    ):
        raise InputError(f"no listing has a column {column!r}")
    hold_texts(project)
    project.cleanings.filter(applied_at=None).update(outdated=True)
    cleaning = project.cleanings.create(settings=asdict(settings), created_by=actor)
    cleaning.job = jobs.enqueue(project, JOB, cleaning.pk, lane=corpus_lane(project))
    cleaning.save(update_fields=["job"])
    return cleaning


def preview_cleaning(cleaning_id: int, progress: Progress) -> None:
    cleaning = Cleaning.objects.select_related("project").get(pk=cleaning_id)
    if cleaning.report is not None or cleaning.outdated:
        return
    project, settings = cleaning.project, Settings(**cleaning.settings)
    require_no_change(project)
    write_in_steps(deleting(PlannedChange.objects.filter(cleaning__project=project)))
    frozen = set(project.listings.filter(is_frozen()).values_list("pk", flat=True))
    # Frozen listings come first, to be the ones that others repeat. Restored ones come last, or
    # they would push out the listings that they repeat.
    places = sorted(
        (pk not in frozen, restored, pk)
        for pk, restored in project.listings.values_list("pk", "restored")
    )
    ids = [pk for *_, pk in places]
    rewriter, exposed = rewriter_for(project, settings), []
    funnel, changed = Funnel(settings), Counter[str]()
    samples: dict[str, list[int]] = defaultdict(list)
    for done, listings in _in_chunks(ids):
        progress(0.9 * done / len(ids))
        plan = []
        for listing in listings:
            cleaned, steps = rewriter.rewrite(original_of(listing))
            is_fixed = listing.pk in frozen
            funnel.add(listing.pk, cleaned.text, protected=is_fixed or listing.restored)
            if is_fixed and steps and not listing.restored and _holds_contacts(listing, rewriter):
                exposed.append(listing.pk)
            if not is_fixed:
                plan.append(_planned(listing, cleaned))
                changed.update(steps)
                for step in steps:
                    _sample(samples[step], listing.pk)
        insert_rows(PlannedChange(cleaning=cleaning), _PLANNED, plan, plain=True)
    drops = funnel.finish()
    write_in_steps(_planning_drops(cleaning, explained_drops(drops)), lambda: progress(0.95))
    for pk, drop in drops.items():
        _sample(samples[drop.step], pk)
    cleaning.report = funnel_report(settings, len(ids), drops, changed) | {"frozen": len(frozen)}
    cleaning.samples, cleaning.last_listing = samples, max(ids, default=0)
    cleaning.frozen_with_contacts = exposed
    cleaning.save(update_fields=["report", "samples", "last_listing", "frozen_with_contacts"])


def rewriter_for(project: Project, settings: Settings, more: Sequence[Document] = ()) -> Rewriter:
    """It has learnt from the project's listings as they came, and from `more` that are to come."""
    key = PseudonymKey.objects.get_or_create(project=project)[0].secret.encode()
    column, ids = settings.vendor_column, list(project.listings.values_list("pk", flat=True))
    originals = (original_of(each) for _, chunk in _in_chunks(ids) for each in chunk)
    usage = ((vendor_name(each.metadata, column), each.text) for each in chain(originals, more))
    names = _vendor_names(project, column) | {vendor_name(each.metadata, column) for each in more}
    return Rewriter(settings, key, names, usage)


def _holds_contacts(listing: Listing, rewriter: Rewriter) -> bool:
    """In what annotators are shown of it, as it is stored. Decoration harms nobody."""
    _, parts = rewriter.rewrite_parts(listing.as_document())
    shown = parts[: 2 if listing.title else 1]
    return any(part.steps - {"symbols"} for part in shown)


def discard_plan(cleaning_id: int) -> None:
    plan = PlannedChange.objects.filter(cleaning_id=cleaning_id, cleaning__report__isnull=True)
    write_in_steps(deleting(plan))


def explained_drops(drops: Mapping[int, Drop]) -> dict[int, tuple[str, str]]:
    """By listing, the step that drops it and the detail that a lead reads."""
    names: dict[int, str] = {}
    for ids in chunks({drop.repeats for drop in drops.values() if drop.repeats}):
        names.update(Listing.objects.filter(pk__in=ids).values_list("pk", "external_id"))
    return {
        pk: (drop.step, REPEATS + names[drop.repeats] if drop.repeats else drop.detail)
        for pk, drop in drops.items()
    }


def original_of(listing: Listing) -> Document:
    """Every cleaning starts from this, so cleaning twice changes nothing more."""
    first: Listing | Original = getattr(listing, "original", listing)
    return Document(listing.external_id, first.text, first.title, first.metadata)


def _vendor_names(project: Project, column: str) -> set[str]:
    if not column:
        return set()
    rows = project.listings.values_list("original__metadata", "metadata").iterator()
    return {vendor_name(first or current, column) for first, current in rows}


def _in_chunks(ids: Sequence[int]) -> Iterator[tuple[int, list[Listing]]]:
    done = 0
    for chunk in chunks(ids):
        found = Listing.objects.select_related("original").in_bulk(chunk)
        yield done, [found[pk] for pk in chunk]
        done += len(chunk)


def _planned(listing: Listing, cleaned: Document) -> tuple[object, ...]:
    text, metadata = cleaned.text, json.dumps(dict(cleaned.metadata))
    return listing.pk, cleaned.title, text, len(text), metadata, digest(text)


def _planning_drops(cleaning: Cleaning, drops: Mapping[int, tuple[str, str]]) -> Steps:
    alike: dict[tuple[str, str], list[int]] = defaultdict(list)
    for pk, explained in drops.items():
        alike[explained].append(pk)
    for (reason, detail), listings in alike.items():
        for ids in chunks(listings):
            yield
            planned = cleaning.changes.filter(listing_id__in=ids)
            planned.update(drop_reason=reason, drop_detail=detail)


def _sample(sample: list[int], pk: int) -> None:
    if len(sample) < SAMPLES_PER_STEP:
        sample.append(pk)
