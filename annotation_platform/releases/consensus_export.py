"""A consensus as it stands, as a file. Unlike a release, it is neither frozen nor split."""

from collections.abc import Callable, Iterable

from django.db.models import F
from django.utils.text import slugify

from annotation_platform.consensus.models import Consensus, ConsensusListing
from annotation_platform.crowd.models import Batch
from annotation_platform.projects.errors import Refusal
from annotation_platform.releases.exports.conll import MODEL_LABELLED_UNMARKED
from annotation_platform.releases.exports.streams import Export, encoded, spooled
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import conll
from annotation_platform.spans.formats.common.json_lines import dump_line
from annotation_platform.spans.formats.common.losses import Losses
from annotation_platform.spans.span import spans_from_json


def _json_lines(result: ConsensusListing, _losses: Losses) -> Iterable[str]:
    listing = result.listing
    # With both "id" and "document", the file serves as documents.jsonl and as reference.jsonl.
    line = {
        "id": listing.external_id,
        "document": listing.external_id,
        "title": listing.title,
        "text": listing.text,
        "metadata": listing.metadata,
        "spans": result.spans,
        "confidence": result.confidence,
        "answers": result.answers,
        "model_labelled": result.model_labelled,
    }
    return [dump_line(line)]


def _conll(result: ConsensusListing, losses: Losses) -> Iterable[str]:
    losses.note("alternatives left out", sum(len(s.get("alternatives", ())) for s in result.spans))
    losses.note(MODEL_LABELLED_UNMARKED, result.model_labelled)
    return conll.document_lines(result.listing.as_document(), spans_from_json(result.spans), losses)


EXPORT_FORMATS: dict[str, Callable[[ConsensusListing, Losses], Iterable[str]]] = {
    "jsonl": _json_lines,
    "conll": _conll,
}


def export_consensus(consensus: Consensus, format_name: str) -> Export:
    """Write the consensus to a file first, since it might change during the download."""
    if format_name not in EXPORT_FORMATS:
        raise InputError(f"the format must be one of {', '.join(EXPORT_FORMATS)}")
    if consensus.computed_at is None or consensus.is_from_older_methods:
        raise Refusal("This consensus is still being computed. Try again in a moment.")
    if consensus.holds_withdrawn_answers:
        raise Refusal("Answers were withdrawn, and the consensus is being computed without them.")
    behind = consensus.sources.filter(revision__lt=F("batch__revision"))
    if behind.exclude(batch__state=Batch.State.OPEN).exists():  # an open one never stands still
        raise Refusal("The last answers are being added to this consensus. Try again in a moment.")
    write, losses = EXPORT_FORMATS[format_name], Losses()
    results = consensus.results.select_related("listing").iterator(chunk_size=500)
    _, chunks = spooled(encoded(line for result in results for line in write(result, losses)))
    return Export(f"{slugify(consensus.name) or 'consensus'}.{format_name}", chunks, losses)
