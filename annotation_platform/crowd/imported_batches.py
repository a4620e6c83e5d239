"""Merging answers into an imported batch, so that a repeated or longer file adds only the new."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from django.db.models import F, QuerySet

from annotation_platform.corpus.chunks import chunks
from annotation_platform.corpus.inserting import insert_rows
from annotation_platform.corpus.models import Import
from annotation_platform.crowd import slots
from annotation_platform.crowd.models import Answer, Batch, BatchListing
from annotation_platform.projects.labels import label_snapshot
from annotation_platform.spans.span import Spans, spans_from_json, spans_to_json


@dataclass(slots=True)
class ImportedAnswer:
    """Far smaller than a model's row, as all of a file's are held at once. New ones have no pk."""

    listing_id: int
    annotator_id: int
    spans: Spans
    rejected: bool
    surplus: bool = False
    pk: int = 0
    comment: str = ""
    seconds: float | None = None


def add_imported_answers(
    source: Import, answers: Sequence[ImportedAnswer], name: str, batch_id: int | None
) -> tuple[Batch, list[ImportedAnswer]]:
    """The batch, and those of the answers that it did not have."""
    batch_id = batch_id or _batch_of_the_same_file(source, answers)
    if batch_id is None:
        batch = source.project.batches.create(name=name, state=Batch.State.IMPORTED)
    else:
        batch = source.project.batches.get(pk=batch_id)
    batch.labels = label_snapshot(source.project)
    batch.save(update_fields=["labels"])

    stored = list(_stored(batch.answers.all()))
    flags_before = {answer.pk: (answer.rejected, answer.surplus) for answer in stored}
    new = _merge(stored, answers)
    _count_only_the_latest([*stored, *new])
    changed = [row for row in stored if flags_before[row.pk] != (row.rejected, row.surplus)]
    # Those that stop counting go first, to make room under the unique constraint.
    for row in sorted(changed, key=lambda row: not (row.rejected or row.surplus)):
        batch.answers.filter(pk=row.pk).update(rejected=row.rejected, surplus=row.surplus)
    _insert(source, batch, new)
    if new or changed:
        _fit_slots(batch, sorted({answer.listing_id for answer in [*new, *changed]}))
        slots.note_changed_answers(batch.pk, withdrawn=bool(changed))
    return batch, new


def _stored(answers: QuerySet[Answer]) -> Iterator[ImportedAnswer]:
    rows = answers.values_list("listing", "annotator", "spans", "rejected", "surplus", "pk")
    for listing, annotator, spans, rejected, surplus, pk in rows.iterator():
        yield ImportedAnswer(listing, annotator, spans_from_json(spans), rejected, surplus, pk)


def _insert(source: Import, batch: Batch, answers: Sequence[ImportedAnswer]) -> None:
    untrusted = set(batch.standings.filter(trusted=False).values_list("annotator_id", flat=True))
    plain = ["listing_id", "annotator_id", "comment", "seconds", "rejected", "surplus"]
    values = attrgetter(*plain)
    insert_rows(
        Answer(batch=batch, source=source),
        [*plain, "spans", "untrusted"],
        ((*values(a), spans_to_json(a.spans), a.annotator_id in untrusted) for a in answers),
    )


def _content(answer: ImportedAnswer) -> Hashable:
    return answer.listing_id, answer.annotator_id, answer.spans


def _batch_of_the_same_file(source: Import, answers: Sequence[ImportedAnswer]) -> int | None:
    """A batch that holds all of these answers, or whose answers are all among them."""
    imported = Answer.objects.filter(batch__project=source.project, source__isnull=False)
    by_listing = defaultdict(list)
    for answer in answers:
        by_listing[answer.listing_id].append(answer)
    shared: Counter[int] = Counter()
    for ids in chunks(by_listing):
        contents = Counter(_content(answer) for pk in ids for answer in by_listing[pk])
        rows = imported.filter(listing_id__in=ids)
        for batch_id in set(rows.values_list("batch", flat=True)):
            stored = Counter(map(_content, _stored(rows.filter(batch=batch_id))))
            shared[batch_id] += (stored & contents).total()
    for batch_id, count in sorted(shared.items()):
        if count in (len(answers), imported.filter(batch_id=batch_id).count()):
            return batch_id
    return None


def _merge(
    stored: Sequence[ImportedAnswer], incoming: Sequence[ImportedAnswer]
) -> list[ImportedAnswer]:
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


def _count_only_the_latest(answers: Sequence[ImportedAnswer]) -> None:
    standing = [answer for answer in answers if not answer.rejected]
    latest = {(answer.listing_id, answer.annotator_id): answer for answer in standing}
    for answer in standing:
        answer.surplus = latest[answer.listing_id, answer.annotator_id] is not answer


def _fit_slots(batch: Batch, listing_ids: Sequence[int]) -> None:
    """An imported batch wants exactly the answers that it has."""
    room = batch.answers.count()
    for ids in chunks(listing_ids):
        entries = batch.entries.filter(listing_id__in=ids)
        known = set(entries.values_list("listing_id", flat=True))
        entries.update(wanted=room)
        new = ([pk] for pk in ids if pk not in known)
        insert_rows(BatchListing(batch=batch, wanted=room), ["listing_id"], new)
        slots.recount(batch.pk, ids)
        entries.update(wanted=F("answered"))
