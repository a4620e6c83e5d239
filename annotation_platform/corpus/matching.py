"""Finding the listing for each document that imported answers point into."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from dataclasses import replace

from django.db.models import QuerySet

from annotation_platform.corpus.imports import insert_listings
from annotation_platform.corpus.models import Import, Listing
from annotation_platform.db.chunks import among, chunks
from annotation_platform.db.steps import Steps, write_in_steps
from annotation_platform.projects.tokens import digest
from annotation_platform.spans import limits
from annotation_platform.spans.dataset import Document
from annotation_platform.spans.scratch import DiskDict, scratch_database

_TEXTS_AT_ONCE = 500


@contextmanager
def matched_listings(
    source: Import, documents: Mapping[str, Document]
) -> Iterator[MutableMapping[str, int]]:
    """Find the listing of each document that has one, with exactly the document's text.

    Many tools number documents from 1 in every file, so an id alone proves nothing: a document
    is the listing with its id and text, else a listing with its text. A dropped listing is never
    matched. A unit of candidates needs its id to match too, because its answers say nothing of
    the rest of the text.
    """
    with scratch_database() as database:
        matched = DiskDict[str, int](database, "matched", int, int)
        used = DiskDict[int, bool](database, "used", int, bool)
        if _listings(source).exists():
            for chunk in chunks(documents.values(), _TEXTS_AT_ONCE):
                for key, pk in _match_by_id(source, chunk):
                    matched[key], used[pk] = pk, True
            for chunk in chunks(_unmatched(documents, matched), _TEXTS_AT_ONCE):
                for key, pk in _match_by_text(source, chunk, used):
                    matched[key], used[pk] = pk, True
        yield matched


def add_unmatched(
    source: Import, documents: Mapping[str, Document], matched: MutableMapping[str, int]
) -> None:
    """Create a listing for each unmatched document. Call it in the import's last transaction."""
    write_in_steps(adding_unmatched(source, documents, matched))


def adding_unmatched(
    source: Import, documents: Mapping[str, Document], matched: MutableMapping[str, int]
) -> Steps:
    had_matches = bool(matched)
    for some in chunks(documents.values(), _TEXTS_AT_ONCE):
        yield
        chunk = [each for each in some if each.id not in matched] if had_matches else some
        taken = _pks(source, [document.id for document in chunk])
        new = [replace(each, id=_spare_id(each)) if each.id in taken else each for each in chunk]
        insert_listings(source, ((None, document) for document in new), staged=False)
        pks = _pks(source, [document.id for document in new])
        matched.update((old.id, pks[each.id]) for old, each in zip(chunk, new, strict=True))


def _unmatched(documents: Mapping[str, Document], matched: Collection[str]) -> Iterable[Document]:
    if not matched:
        return documents.values()
    return (document for document in documents.values() if document.id not in matched)


def _listings(source: Import) -> QuerySet[Listing]:
    return Listing.including_staged.filter(project_id=source.project_id).order_by()


def _pks(source: Import, ids: list[str]) -> dict[str, int]:
    return dict(
        _listings(source).filter(external_id__in=among(ids)).values_list("external_id", "pk")
    )


def _match_by_id(source: Import, documents: list[Document]) -> Iterator[tuple[str, int]]:
    spare_ids = [_spare_id(document) for document in documents]
    ids = [document.id for document in documents] + spare_ids
    rows = _listings(source).filter(external_id__in=among(ids), drop_reason="")
    known = {(name, text): pk for name, text, pk in rows.values_list("external_id", "text", "pk")}
    for document, spare_id in zip(documents, spare_ids, strict=True):
        if pk := known.get((document.id, document.text)) or known.get((spare_id, document.text)):
            yield document.id, pk


def _match_by_text(
    source: Import, documents: list[Document], used: Container[int]
) -> Iterator[tuple[str, int]]:
    digests = among([digest(document.text) for document in documents])
    free: dict[str, list[int]] = defaultdict(list)
    # Apart, each column is found by its index. With "or", SQLite reads the whole project.
    same = _listings(source).values_list("pk", "text", "drop_reason")
    rows = {*same.filter(source_digest__in=digests), *same.filter(cleaned_digest__in=digests)}
    for pk, text, dropped in sorted(rows, reverse=True):
        if not dropped and pk not in used:
            free[text].append(pk)
    for document in documents:
        if free[document.text] and "candidates" not in document.metadata:
            yield document.id, free[document.text].pop()


def _spare_id(document: Document) -> str:
    suffix = f"~{digest(document.text)[:8]}"
    return document.id[: limits.ID_CHARACTERS - len(suffix)] + suffix
