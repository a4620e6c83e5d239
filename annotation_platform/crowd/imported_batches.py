"""Merging answers into an imported batch, so that a repeated or longer file adds only the new."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from django.db.models import F

from annotation_platform.corpus.chunks import CHUNK_SIZE, chunks
from annotation_platform.corpus.models import Import
from annotation_platform.crowd import slots
from annotation_platform.crowd.models import Answer, Batch, BatchListing
from annotation_platform.projects.labels import label_snapshot
from annotation_platform.spans.span import spans_from_json


def add_imported_answers(
    source: Import, answers: Sequence[Answer], name: str, batch_id: int | None
) -> tuple[Batch, list[Answer]]:
    """The batch, and those of the answers that it did not have."""
    batch_id = batch_id or _batch_of_the_same_file(source, answers)
    if batch_id is None:
        batch = source.project.batches.create(name=name, state=Batch.State.IMPORTED)
    else:
        batch = source.project.batches.get(pk=batch_id)
    batch.labels = label_snapshot(source.project)
    batch.save(update_fields=["labels"])

    stored = list(batch.answers.all())
    flags_before = {answer.pk: (answer.rejected, answer.surplus) for answer in stored}
    new = _merge(stored, answers)
    _count_only_the_latest([*stored, *new])
    changed = [row for row in stored if flags_before[row.pk] != (row.rejected, row.surplus)]
    # Those that stop counting go first, to make room under the unique constraint.
    for answer in sorted(changed, key=lambda row: not row.not_counted_because):
        answer.save(update_fields=["rejected", "surplus"])
    untrusted = set(batch.standings.filter(trusted=False).values_list("annotator_id", flat=True))
    for answer in new:
        answer.batch, answer.untrusted = batch, answer.annotator_id in untrusted
    Answer.objects.bulk_create(new, batch_size=CHUNK_SIZE)
    if new or changed:
        _fit_slots(batch, sorted({answer.listing_id for answer in [*new, *changed]}))
        slots.note_changed_answers(batch.pk, withdrawn=bool(changed))
    return batch, new


def _content(answer: Answer) -> Hashable:
    return answer.listing_id, answer.annotator_id, spans_from_json(answer.spans)


def _batch_of_the_same_file(source: Import, answers: Sequence[Answer]) -> int | None:
    """A batch that holds all of these answers, or whose answers are all among them."""
    contents = Counter(map(_content, answers))
    imported = Answer.objects.filter(batch__project=source.project, source__isnull=False)
    found: dict[int, Counter[Hashable]] = defaultdict(Counter)
    for ids in chunks({answer.listing_id for answer in answers}):
        for answer in imported.filter(listing_id__in=ids):
            found[answer.batch_id][_content(answer)] += 1
    for batch_id, stored in sorted(found.items()):
        shared = (stored & contents).total()
        if shared in (len(answers), imported.filter(batch_id=batch_id).count()):
            return batch_id
    return None


def _merge(stored: Sequence[Answer], incoming: Sequence[Answer]) -> list[Answer]:
    """The new answers. A file can reject a known one; an older file cannot take that back."""
    unmatched = defaultdict(list)
    for answer in stored:
        unmatched[_content(answer)].append(answer)
    new = []
    for answer in incoming:
        if twins := unmatched.get(_content(answer)):
            twins.pop(0).rejected |= answer.rejected
        else:
            new.append(answer)
    return new


def _count_only_the_latest(answers: Sequence[Answer]) -> None:
    standing = [answer for answer in answers if not answer.rejected]
    latest = {(answer.listing_id, answer.annotator_id): answer for answer in standing}
    for answer in standing:
        answer.surplus = latest[answer.listing_id, answer.annotator_id] is not answer


def _fit_slots(batch: Batch, listing_ids: Sequence[int]) -> None:
    """An imported batch wants exactly the answers that it has."""
    room = batch.answers.count()
    for ids in chunks(listing_ids):
        BatchListing.objects.bulk_create(
            [BatchListing(batch=batch, listing_id=pk, wanted=room) for pk in ids],
            update_conflicts=True,
            unique_fields=["batch", "listing"],
            update_fields=["wanted"],
        )
        slots.recount(batch.pk, ids)
        batch.entries.filter(listing_id__in=ids).update(wanted=F("answered"))
