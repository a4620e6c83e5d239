"""The answers and their spans as arrays, at their places in the row of all documents."""

from array import array
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from annotation_platform.spans.aggregation.sequence.own_confidence import confidence_lead
from annotation_platform.spans.aggregation.sequence.words import Words
from annotation_platform.spans.dataset import Answer
from annotation_platform.spans.overlap import without_overlaps
from annotation_platform.spans.span import Span


class Marks:
    """Spans, by owner and then in order. An owner is one set of spans on one document."""

    def __init__(
        self,
        owners: Iterable[tuple[int, Iterable[Span]]],
        texts: Sequence[str],
        words: Words,
        labels: Sequence[str],
    ) -> None:
        label_number = {label: number for number, label in enumerate(labels)}
        rows, documents = array("q"), array("q")
        for owner, (document, spans) in enumerate(owners):
            documents.append(document)
            for start, end, label in without_overlaps(trimmed(spans, texts[document])):
                rows.extend((owner, start, end, label_number[label]))
        self.document_of_owner = np.array(documents, np.int64)
        self.owner, starts, ends, self.label = np.array(rows, np.int64).reshape(-1, 4).T
        shift = words.text_start[self.document_of_owner[self.owner]]
        self.start, self.end = starts + shift, ends + shift


class Answers:
    """By document, and by annotator within it, so that their order of arrival has no effect."""

    def __init__(
        self,
        groups: Sequence[Sequence[Answer]],
        texts: Sequence[str],
        words: Words,
        labels: Sequence[str],
    ) -> None:
        rows = [
            (document, answer)
            for document, group in enumerate(groups)
            for answer in sorted(group, key=lambda each: each.annotator)
        ]
        self.names = sorted({answer.annotator for _, answer in rows})
        number = {name: place for place, name in enumerate(self.names)}
        self.annotator = np.array([number[answer.annotator] for _, answer in rows], np.int64)
        self.marks = Marks(((at, answer.spans) for at, answer in rows), texts, words, labels)
        self.document = self.marks.document_of_owner
        self.count = np.array([len(group) for group in groups], np.int64)  # by document
        confidences = np.full(len(self.marks.owner), np.nan)
        for owner, (at, answer) in enumerate(rows):
            if answer.confidences:
                first, stop = np.searchsorted(self.marks.owner, [owner, owner + 1])
                confidences[first:stop] = _confidences_of_marks(answer, texts[at])
        lead = confidence_lead(confidences, self.annotator[self.marks.owner])
        # On a lone answer the lead changes no span, and would make the chances less honest.
        self.confidence_lead = lead * (self.count[self.document[self.marks.owner]] > 1)

    def __len__(self) -> int:
        return len(self.annotator)


def _confidences_of_marks(answer: Answer, text: str) -> list[float]:
    given = {
        mark: answer.confidences.get(span, np.nan)
        for span in sorted(answer.spans)
        for mark in trimmed([span], text)
    }
    return [given[mark] for mark in without_overlaps(given)]


def trimmed(spans: Iterable[Span], text: str) -> Iterator[Span]:
    """White space at either end is a slip of the mouse, not another opinion."""
    for span in spans:
        if not (text[span.start].isspace() or text[span.end - 1].isspace()):
            yield span
        elif inner := (marked := text[span.start : span.end]).strip():
            start = span.end - len(marked.lstrip())
            yield Span(start, start + len(inner), span.label)
