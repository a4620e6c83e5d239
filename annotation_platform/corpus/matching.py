"""Finding the listing for each document that imported answers point into."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from django.db.models import Q

from annotation_platform.corpus.chunks import chunks
from annotation_platform.corpus.imports import stage_listings
from annotation_platform.corpus.models import Import, Listing
from annotation_platform.projects.tokens import digest
from annotation_platform.spans import limits
from annotation_platform.spans.dataset import Document


def match_or_stage(source: Import, documents: Mapping[str, Document]) -> dict[str, int]:
    """The listing for each document id. Its text is always the document's, to the character.

    Many tools number documents from 1 in every file, so an id alone proves nothing: a document
    is the listing with its id and text, else a listing with its text, else a new one. A
    dropped listing is never matched. A unit of candidates needs its id to match too, because
    its answers say nothing of the rest of the text.
    """
    matched: dict[str, int] = {}
    listings = Listing.including_staged.filter(project_id=source.project_id)
    for chunk in chunks(documents.values()):
        ids = [name for document in chunk for name in (document.id, _spare_id(document))]
        rows = listings.filter(external_id__in=ids, drop_reason="").values_list(
            "external_id", "text", "pk"
        )
        known = {(name, text): pk for name, text, pk in rows}
        for document in chunk:
            text = document.text
            if pk := known.get((document.id, text)) or known.get((_spare_id(document), text)):
                matched[document.id] = pk
    used = set(matched.values())
    for chunk in chunks(documents[key] for key in documents if key not in matched):
        matched |= _match_by_text_or_stage(source, chunk, used)
    return matched


def _match_by_text_or_stage(
    source: Import, documents: list[Document], used: set[int]
) -> dict[str, int]:
    digests = [digest(document.text) for document in documents]
    related = Listing.including_staged.filter(
        Q(source_digest__in=digests)
        | Q(cleaned_digest__in=digests)
        | Q(external_id__in=[document.id for document in documents]),
        project_id=source.project_id,
    )
    free: dict[str, list[int]] = defaultdict(list)
    taken_ids = set()
    rows = related.order_by("-pk").values_list("pk", "external_id", "text", "drop_reason")
    for pk, name, text, dropped in rows:
        taken_ids.add(name)
        if pk not in used and not dropped:
            free[text].append(pk)
    matched, new = {}, {}
    for document in documents:
        if free[document.text] and "candidates" not in document.metadata:
            matched[document.id] = free[document.text].pop()
        else:
            name = _spare_id(document) if document.id in taken_ids else document.id
            new[document.id] = replace(document, id=name)
    stage_listings(source, ((None, document) for document in new.values()))
    staged = Listing.including_staged.filter(
        project_id=source.project_id, external_id__in=[document.id for document in new.values()]
    )
    pks = dict(staged.values_list("external_id", "pk"))
    matched |= {key: pks[document.id] for key, document in new.items()}
    used.update(matched.values())
    return matched


def _spare_id(document: Document) -> str:
    suffix = f"~{digest(document.text)[:8]}"
    return document.id[: limits.ID_CHARACTERS - len(suffix)] + suffix
