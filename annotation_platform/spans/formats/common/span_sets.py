"""Choosing the spans for a format that holds one set a document, or a tag a token."""

from collections.abc import Iterable

from annotation_platform.spans.dataset import Dataset
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.losses import Losses
from annotation_platform.spans.overlap import without_overlaps
from annotation_platform.spans.span import Span, Spans


def one_set_each(dataset: Dataset, losses: Losses) -> dict[str, Spans]:
    """The reference, or else each document's only answer."""
    if dataset.reference:
        losses.note("answers left out", len(dataset.answers))
        return dataset.reference
    counted = dataset.counted_answers()
    for key, answers in counted.items():
        if len(answers) > 1:
            raise InputError(
                f"document {key!r} has {len(answers)} answers, and this format holds one set of "
                "spans; run `crowdspan aggregate` first, and save its output as reference.jsonl"
            )
    losses.note("rejected or replaced answers left out", len(dataset.answers) - len(counted))
    losses.note("answers written without their annotator", len(counted))
    return {key: answers[0].spans for key, answers in counted.items()}


def taggable(text: str, spans: Iterable[Span], losses: Losses) -> Spans:
    """Spans that token tags can hold: none overlapping, none with white space at an edge."""
    given = set(spans)
    filled = [span for span in given if text[span.start : span.end].strip()]
    kept = []
    for span in without_overlaps(filled):
        covered = text[span.start : span.end]
        start = span.end - len(covered.lstrip())
        kept.append(Span(start, start + len(covered.strip()), span.label))
        losses.moved += kept[-1] != span
    losses.lost += len(given) - len(kept)
    return tuple(kept)
