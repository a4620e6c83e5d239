"""Documents and the spans on them, as plain values."""

from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from annotation_platform.spans.reading_report import Report
from annotation_platform.spans.span import Confidences, Span, Spans


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    text: str
    title: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Answer:
    """One annotator's spans on one document. No spans means "looked, found nothing"."""

    document: str
    annotator: str
    spans: Spans
    comment: str = ""
    seconds: float | None = None
    rejected: bool = False
    machine: bool = False  # whether the annotator is a program
    confidences: Confidences = field(default_factory=dict, hash=False)


@dataclass(frozen=True, slots=True)
class Prediction:
    """What a method makes of one document: spans in order, each with its confidence."""

    document: str
    spans: Mapping[Span, float]
    confidence: float | None  # None for a consensus of answers in which nothing at all is marked
    model_labelled: bool = False  # for a consensus: whether all of its answers are machines'


@dataclass(slots=True)
class Dataset:
    """Documents by id, the answers to them, and the reference spans of those that have any."""

    documents: MutableMapping[str, Document] = field(default_factory=dict)
    answers: list[Answer] = field(default_factory=list)
    reference: dict[str, Spans] = field(default_factory=dict)
    # What was moved or left out, if the data set was read from a file.
    report: Report = field(default_factory=Report, compare=False, repr=False)
    # By document, where what was read as the reference is a machine's predictions.
    reference_confidences: dict[str, Confidences] = field(
        default_factory=dict, compare=False, repr=False
    )

    def counted_answers(self) -> dict[str, list[Answer]]:
        """Answers by document: none that was rejected, and only an annotator's last."""
        latest: dict[str, dict[str, Answer]] = {}
        for answer in self.answers:
            if not answer.rejected:
                latest.setdefault(answer.document, {})[answer.annotator] = answer
        return {key: list(latest[key].values()) for key in self.documents if key in latest}


class Answers(Protocol):
    """What reading a file needs of a list."""

    def append(self, answer: Answer, /) -> None: ...


class Fillable(Protocol):
    """What a reader fills: a `Dataset`, or its like on disk."""

    @property
    def documents(self) -> MutableMapping[str, Document]: ...

    @property
    def answers(self) -> Answers: ...

    @property
    def reference(self) -> MutableMapping[str, Spans]: ...
