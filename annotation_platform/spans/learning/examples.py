"""What a model learns from."""

import hashlib
import json
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from annotation_platform.spans.dataset import Dataset, Document, Prediction
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.learning.held_out import find_leaks
from annotation_platform.spans.learning.settings import Settings
from annotation_platform.spans.span import Span, Spans


@dataclass(frozen=True, slots=True)
class Example:
    """A span weighs as its own confidence, and all else in the text as the listing's."""

    document: Document
    spans: Spans
    confidence: float = 1.0
    span_confidences: Mapping[Span, float] = field(default_factory=dict)

    @classmethod
    def from_consensus(cls, document: Document, consensus: Prediction) -> Self:
        weight = 1.0 if consensus.confidence is None else consensus.confidence
        return cls(document, tuple(consensus.spans), weight, consensus.spans)


@dataclass(frozen=True, slots=True)
class Corpus:
    train: Sequence[Example]
    dev: Sequence[Example]
    test: Sequence[Example] | None = None
    domain: Sequence[str] = ()  # unlabelled text, for domain adaptation
    task: Sequence[Example] = ()  # trained on first, with labels of its own

    def check(self, settings: Settings) -> None:
        """Check that the corpus suits the settings. Call it before slow work."""
        for name, split in ("train", self.train), ("dev", self.dev), ("test", self.test):
            if split is not None and not split:
                raise InputError(f"the {name} split is empty; give it annotated listings")
        if not any(example.spans for example in self.train):
            raise InputError("the train split has no spans, so there is nothing to learn")
        if not any(example.spans for example in self.dev):
            raise InputError("the dev split has no spans, so no model can be chosen on it")
        if self.task and not any(example.spans for example in self.task):
            raise InputError("the data for task adaptation has no spans")
        if settings.few_shot > len(self.train):
            raise InputError(
                f"few_shot is {settings.few_shot:,}, "
                f"but the train split has only {len(self.train):,} listings"
            )
        adapts = (self.domain and settings.domain_epochs) or (self.task and settings.task_epochs)
        if settings.is_crf and adapts:
            raise InputError("the CRF cannot be adapted to a domain or a task; choose an encoder")

    def leaks(self) -> tuple[list[bool], list[bool]]:
        """For each of `domain`, and each of `task`: whether it gives away dev or test text."""
        texts = [*self.domain, *(each.document.text for each in self.task)]
        found = find_leaks(texts, (each.document.text for each in (*self.dev, *(self.test or ()))))
        return found[: len(self.domain)], found[len(self.domain) :]

    def without_leaks(self) -> Self:
        """The corpus without dev or test text in what training and the adaptations read."""
        held_out = {each.document.text for each in (*self.dev, *(self.test or ()))}
        train = [each for each in self.train if each.document.text not in held_out]
        if not any(each.spans for each in train):  # one file as every split, to try things out
            train = list(self.train)
        if not self.domain and not self.task:
            return replace(self, train=train)
        in_domain, in_task = self.leaks()
        pairs = zip(self.domain, in_domain, strict=True)
        domain = [text for text, leaks in pairs if text.strip() and not leaks]
        task = [each for each, leaks in zip(self.task, in_task, strict=True) if not leaks]
        for name, given, kept in ("domain", self.domain, domain), ("task", self.task, task):
            if given and not kept:
                raise InputError(f"all text for {name} adaptation is empty, or dev or test text")
        return replace(self, train=train, domain=domain, task=task)

    def as_used(self, settings: Settings) -> Self:
        """What a run with these settings reads. With one seed, a larger draw holds a smaller."""
        train = list(self.train)
        if settings.few_shot:
            random.Random(settings.seed).shuffle(train)
            del train[settings.few_shot :]
            if not any(example.spans for example in train):
                raise InputError("the listings drawn for few_shot have no spans; draw more")
        if not settings.use_confidence:
            train = [Example(each.document, each.spans) for each in train]
        elif not any(each.confidence or any(each.span_confidences.values()) for each in train):
            raise InputError("every training listing has a confidence of 0")
        domain = self.domain if settings.domain_epochs else ()
        task = self.task if settings.task_epochs else ()
        return replace(self, train=train, domain=domain, task=task)


def reference_examples(dataset: Dataset) -> list[Example]:
    """The documents that have a reference. Nobody has said that the others hold no spans."""
    known = dataset.reference
    return [Example(each, known[key]) for key, each in dataset.documents.items() if key in known]


def labels_of(examples: Iterable[Example]) -> tuple[str, ...]:
    return tuple(sorted({span.label for example in examples for span in example.spans}))


def fingerprint(*parts: Iterable[object]) -> str:
    """A checksum of examples and plain values, which tells one run's files from another's."""
    digest = hashlib.sha256()
    for part in parts:
        for item in part:
            digest.update(json.dumps(_plain(item), sort_keys=True).encode())
        digest.update(b"\0")
    return digest.hexdigest()


def _plain(item: object) -> object:
    if not isinstance(item, Example):
        return item
    spans = [(*span, item.span_confidences.get(span)) for span in item.spans]
    return item.document.title, item.document.text, item.confidence, spans
