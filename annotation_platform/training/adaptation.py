"""What an encoder learns from before it meets the release."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from annotation_platform.corpus.freezing import awaiting_cleaning
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Project
from annotation_platform.releases.models import Release
from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.learning.examples import Corpus, Example
from annotation_platform.spans.learning.files import TrainingFiles
from annotation_platform.spans.learning.terms import label_by_terms
from annotation_platform.spans.learning.vocabulary import vocabulary_overlap
from annotation_platform.training.corpora import corpus_texts, read_corpus
from annotation_platform.training.examples import split_examples
from annotation_platform.training.models import OutsideCorpus, Run

_Kind = OutsideCorpus.Kind
_LISTINGS = "The project's listings"


@dataclass(frozen=True)
class Adaptation:
    """Numbers are ids of corpora, and of a release."""

    domain_listings: bool = False
    domain_corpora: Sequence[int] = field(default_factory=list)
    task_release: int | None = None
    task_corpus: int | None = None
    terms: int | None = None
    """Labels the text of `task_corpus`, or else the project's listings."""

    @property
    def has_domain(self) -> bool:
        return self.domain_listings or bool(self.domain_corpora)

    @property
    def has_task(self) -> bool:
        return bool(self.task_release or self.task_corpus or self.terms)

    def check(self, project: Project) -> None:
        for pk in self.domain_corpora:
            _corpus(project, pk, _Kind.TEXT, _Kind.ANNOTATED)
        if self.task_release:
            if self.task_corpus or self.terms:
                raise InputError("task adaptation takes a release, or else a corpus or terms")
            _release(project, self.task_release)
        if self.terms:
            _corpus(project, self.terms, _Kind.TERMS)
        if self.task_corpus:
            chosen = _corpus(project, self.task_corpus, _Kind.TEXT, _Kind.ANNOTATED)
            if chosen.kind == _Kind.TEXT and not self.terms:
                raise InputError(f"“{chosen}” has no spans; choose a term list to label it")


def corpus_for(run: Run, work: Path) -> tuple[Corpus, list[dict[str, Any]]]:
    """All that the run reads, and a report on each source that it adapts on."""
    run.release.require_available()
    train, dev, test = (split_examples(run.release, name) for name in ("train", "dev", "test"))
    corpus, wanted = Corpus(train, dev, test or None), Adaptation(**run.adaptation)
    if not (wanted.has_domain or wanted.has_task):
        return corpus, []
    domain = [(_LISTINGS, _listings(run, work))] if wanted.domain_listings else []
    for pk in wanted.domain_corpora:
        source = _corpus(run.project, pk)
        domain.append((source.name, corpus_texts(source)))
    sources = [("domain", name, texts) for name, texts in domain]
    corpus = replace(corpus, domain=[text for _, texts in domain for text in texts])
    if wanted.has_task:
        name, task = _task(run, wanted, work)
        sources.append(("task", name, [each.document.text for each in task]))
        corpus = replace(corpus, task=task)
    leaks = chain(*corpus.leaks())
    return corpus, [_report(*source, train, leaks) for source in sources]


def _task(run: Run, wanted: Adaptation, work: Path) -> tuple[str, list[Example]]:
    if wanted.task_release:
        release = _release(run.project, wanted.task_release)
        if not (examples := split_examples(release, "train")):
            raise InputError(f"the train split of “{release}” is empty")
        return f"Release {release}", examples
    source = _corpus(run.project, wanted.task_corpus) if wanted.task_corpus else None
    if not wanted.terms:
        assert source is not None
        return source.name, read_corpus(source, TrainingFiles.examples)
    name, texts = (
        (source.name, corpus_texts(source)) if source else (_LISTINGS, _listings(run, work))
    )
    terms = _corpus(run.project, wanted.terms)
    documents = (Document(str(number), text) for number, text in enumerate(texts))
    if not (examples := label_by_terms(documents, read_corpus(terms, TrainingFiles.terms))):
        raise InputError("none of these terms occurs in the text to label", file=terms.name)
    return f"{name}, labelled from {terms}", examples


def _listings(run: Run, work: Path) -> list[str]:
    """Kept beside the checkpoint: a resumed run must read the same, whatever was imported since."""
    kept = work / "listings.json"
    if not kept.exists():
        listings = run.project.listings.filter(drop_reason="")
        waiting = awaiting_cleaning(run.project).values("pk")
        cleaned = listings.filter(holds_contacts=False).exclude(pk__in=waiting)
        kept.write_text(json.dumps(list(cleaned.values_list("text", flat=True))))
    texts: list[str] = json.loads(kept.read_bytes())
    return texts


def _report(
    stage: str, name: str, texts: Sequence[str], train: Sequence[Example], leaks: Iterator[bool]
) -> dict[str, Any]:
    """It takes its texts' share of `leaks`, which runs through all sources."""
    kept = [text for text, leak in zip(texts, islice(leaks, len(texts)), strict=True) if not leak]
    _, shared, marked = vocabulary_overlap(train, kept)
    counts = {"texts": len(kept), "held_out": len(texts) - len(kept)}
    return {"stage": stage, "source": name, **counts, "shared_words": shared, "span_words": marked}


def _corpus(project: Project, pk: int, *kinds: _Kind) -> OutsideCorpus:
    if (corpus := project.corpora.filter(pk=pk).first()) is None:
        raise Refusal(f"This project has no corpus {pk}. Was it deleted?")
    if not corpus.finished_at:
        raise Refusal(f"“{corpus}” has not been read: it is {corpus.state}.")
    if kinds and corpus.kind not in kinds:
        raise InputError(f"“{corpus}” was uploaded as {corpus.kind}, not {' or '.join(kinds)}")
    return corpus


def _release(project: Project, pk: int) -> Release:
    if (release := project.releases.filter(pk=pk).first()) is None:
        raise Refusal(f"This project has no release {pk}.")
    release.require_available()
    return release
