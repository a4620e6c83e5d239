"""Uploading a corpus to adapt on, and measuring how near it is to the project's text."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from annotation_platform.db.locks import locked
from annotation_platform.projects import audit, jobs
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.models import Project, User
from annotation_platform.projects.stored_files import local_path
from annotation_platform.projects.uploads import check_upload_size
from annotation_platform.spans.formats import ReadOptions
from annotation_platform.spans.learning.files import TrainingFiles
from annotation_platform.spans.learning.vocabulary import vocabulary_overlap
from annotation_platform.spans.reading_report import Report
from annotation_platform.spans.text import check_text
from annotation_platform.training import storage
from annotation_platform.training.examples import split_examples
from annotation_platform.training.models import OutsideCorpus

JOB = "measure corpus"
T = TypeVar("T")


@transaction.atomic
def upload_corpus(
    project: Project, actor: User, *, kind: str, file: "File[Any]", encoding: str = ""
) -> OutsideCorpus:
    """Store a corpus and queue the job that reads it. Only then can a run use it."""
    name = check_text(file.name or "upload", "the file's name", 255)
    check_upload_size(file, name)
    encoding = ReadOptions(encoding=check_text(encoding, "the encoding", 40)).encoding
    corpus = project.corpora.create(
        name=name, kind=OutsideCorpus.Kind(kind), file=file, encoding=encoding
    )
    corpus.job = jobs.enqueue(project, JOB, corpus.pk)
    corpus.save(update_fields=["job"])
    audit.record(project, actor, "corpus uploaded", corpus=corpus.pk, file=name)
    return corpus


@transaction.atomic
def delete_corpus(corpus: OutsideCorpus, actor: User) -> None:
    project = locked(corpus.project)
    for run in project.runs.filter(finished_at=None):
        wanted = run.adaptation
        if corpus.pk in (*wanted["domain_corpora"], wanted["task_corpus"], wanted["terms"]):
            raise Refusal(f"The run “{run}” needs this corpus. Let the run finish, or delete it.")
    audit.record(project, actor, "corpus deleted", file=corpus.name)
    transaction.on_commit(partial(storage.delete_stored, [str(corpus.file.name)]))
    corpus.delete()


def measure_corpus(corpus_id: int, progress: Progress) -> None:
    corpus = OutsideCorpus.objects.filter(pk=corpus_id).first()
    if corpus is None:
        return
    texts = corpus_texts(corpus, report := Report())
    progress(0.5)
    figures: dict[str, Any] = {"size": len(texts), "finished_at": timezone.now()}
    figures["report"] = report.as_json()
    if release := corpus.project.releases.available().first():
        _, shared, marked = vocabulary_overlap(split_examples(release, "train"), texts)
        figures |= {"compared_with": release, "shared_words": shared, "span_words": marked}
    OutsideCorpus.objects.filter(pk=corpus_id).update(**figures)


def corpus_texts(corpus: OutsideCorpus, report: Report | None = None) -> list[str]:
    if corpus.kind == OutsideCorpus.Kind.TERMS:
        return list(read_corpus(corpus, TrainingFiles.terms, report))
    if corpus.kind == OutsideCorpus.Kind.ANNOTATED:
        return [each.document.text for each in read_corpus(corpus, TrainingFiles.examples, report)]
    return [document.text for document in read_corpus(corpus, TrainingFiles.unlabelled, report)]


def read_corpus(
    corpus: OutsideCorpus,
    reader: Callable[[TrainingFiles, Path, str], T],
    report: Report | None = None,
) -> T:
    """Read a stored corpus, noting in `report` what the reading moved or left out."""
    files = TrainingFiles(ReadOptions(encoding=corpus.encoding))
    with local_path(corpus.file) as path:
        read = reader(files, path, corpus.name)
    if report is not None:
        report.include(files.report)
    return read
