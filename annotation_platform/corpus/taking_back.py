"""Taking an import back, so that the project is as if the import had never been made."""

from collections.abc import Mapping
from functools import partial

from django.db import transaction
from django.db.models import CharField, Exists, OuterRef, Q
from django.db.models.functions import Substr

from annotation_platform.corpus import changes
from annotation_platform.corpus.cleaning_preview import REPEATS, explained_drops
from annotation_platform.corpus.freezing import hold_texts, is_frozen
from annotation_platform.corpus.listing_import import importing_skipped_rows
from annotation_platform.corpus.models import Import, Listing
from annotation_platform.db.chunks import chunks
from annotation_platform.db.locks import locked
from annotation_platform.db.steps import Steps, deleting
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.models import User
from annotation_platform.spans.cleaning.funnel import Funnel
from annotation_platform.spans.cleaning.settings import Settings

JOB = "take import back"
_AT_ONCE = 250
_Verdicts = Mapping[int, tuple[str, str]]
"""By listing, the step that drops it and the detail. Both are empty for one that is kept."""


def take_back_import(source: Import, actor: User) -> None:
    """Delete an import with its listings, as after choosing the wrong columns."""
    _check(source)  # also here, before the work of judging duplicates
    verdicts = _judge_its_duplicates(source)

    def steps() -> Steps:
        hold_texts(source.project)
        _check(locked(source))
        source.project.cleanings.filter(applied_at=None).update(outdated=True)
        audit.record(source.project, actor, "import taken back", file=source.name)
        yield from _removing(source, verdicts)

    changes.carry_out(source.project, JOB, source.pk, steps())


def finish_taking_back(import_id: int, progress: Progress) -> None:
    """Finish deleting an import after the request that began it was cut off."""
    if change := changes.unfinished(JOB, import_id):
        source = change.project.imports.select_related("project").get(pk=import_id)
        steps = _removing(source, _judge_its_duplicates(source))
        changes.carry_out(source.project, JOB, import_id, steps, progress)


def _check(source: Import) -> None:
    project = source.project
    if project.jobs.filter(lane=changes.corpus_lane(project), finished_at=None).exists():
        raise Refusal("An import or a cleaning is under way. Try again when it has ended.")
    if source.kind != Import.Kind.LISTINGS and source.result is not None:
        raise Refusal("This import holds spans, and imported spans are never deleted.")
    if used := source.listings.filter(is_frozen()).count():
        raise Refusal(
            f"{used:,} of its listings are in a batch or in other use, so the import must stay."
        )


def _removing(source: Import, verdicts: _Verdicts) -> Steps:
    own = Listing.including_staged.filter(source=source)
    for ids in chunks(list(own.values_list("pk", flat=True)), _AT_ONCE):
        yield
        Listing.including_staged.filter(~is_frozen(), pk__in=ids).only("pk").delete()
    for pk, (reason, detail) in verdicts.items():
        yield
        dropped = Listing.objects.filter(pk=pk, restored=False)
        dropped.update(drop_reason=reason, drop_detail=detail)
    for rows in source.refused_rows.all(), source.skipped_rows.all():
        yield from deleting(rows)
    for other in (
        source.project.imports.exclude(pk=source.pk).filter(result__isnull=False).order_by("pk")
    ):
        yield from importing_skipped_rows(other)
    # Someone may have made gold of a listing between two steps. The import then stays, with that.
    if not own.exists():
        transaction.on_commit(partial(source.file.storage.delete, source.file.name))
        Import.objects.filter(pk=source.pk).delete()


def _judge_its_duplicates(source: Import) -> _Verdicts:
    """What the last cleaning would have made of the listings that repeat one which is leaving."""
    last = source.project.cleanings.exclude(applied_at=None).first()
    if last is None:
        return {}
    staying = source.project.listings.exclude(source=source)
    named = Substr(OuterRef("drop_detail"), len(REPEATS) + 1, output_field=CharField())
    repeats_none = Q(drop_detail__startswith=REPEATS) & ~Exists(staying.filter(external_id=named))
    if not (orphans := set(staying.filter(repeats_none).values_list("pk", flat=True))):
        return {}
    funnel = Funnel(Settings(**last.settings))
    kept = staying.filter(drop_reason="", pk__lte=last.last_listing)
    for rows in kept, staying.filter(repeats_none):
        for pk, text in rows.values_list("pk", "text").iterator():
            funnel.add(pk, text, protected=pk not in orphans)
    return dict.fromkeys(orphans, ("", "")) | explained_drops(funnel.finish())
