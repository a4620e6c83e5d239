"""One run: from examples to a scored model in a folder, and back from that folder."""

import platform
import shutil
from dataclasses import replace
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.files import write_text
from annotation_platform.spans.learning.evaluation import evaluate
from annotation_platform.spans.learning.examples import Corpus, fingerprint
from annotation_platform.spans.learning.model import Model, OnProgress, ignore_progress
from annotation_platform.spans.learning.record import RECORD, Record, read_record, write_record
from annotation_platform.spans.learning.settings import Settings
from annotation_platform.spans.learning.tags import tag
from annotation_platform.spans.tokens import TOKENIZER_VERSION, tokenize

UNFINISHED = "unfinished"  # the folder of checkpoints, removed when the run ends


def train(
    settings: Settings, corpus: Corpus, folder: Path, on_progress: OnProgress = ignore_progress
) -> Record:
    """Train, choose on dev, save, and score test once. Called again, it resumes or reports."""
    corpus.check(settings)
    corpus = corpus.without_leaks()
    fit(settings, corpus, folder, on_progress)
    return score_test(corpus, folder)


def load_model(folder: Path, device: str = "auto") -> Model:
    record = read_record(folder)
    settings = record.settings.changed({"device": device})
    model: Model = _backend(settings).load(folder, settings, record.labels)
    return model


def fit(
    settings: Settings,
    corpus: Corpus,
    folder: Path,
    on_progress: OnProgress,
    adapted: Path | None = None,
) -> Record:
    """Train without scoring on test. Runs that share `adapted` share adapted encoders."""
    used = replace(corpus.as_used(settings), test=None)
    key = fingerprint([settings.as_json()], used.train, used.dev, used.domain, used.task)
    if (folder / RECORD).exists():
        record = read_record(folder)
        if record.fingerprint != key:
            raise _occupied(folder)
        return record
    backend = _backend(settings)
    work = claim(folder, key)
    model: Model = backend.fit(settings, used, work, adapted or work, on_progress)
    model.save(folder)
    dev = evaluate(model, used.dev, used.train)
    record = Record(settings, model.labels, key, _environment(model), _counts(used, model), dev)
    write_record(record, folder)
    shutil.rmtree(work)
    return record


def score_test(corpus: Corpus, folder: Path) -> Record:
    """Score the saved model on test, so that the figure is that of what a user downloads."""
    record = read_record(folder)
    if not corpus.test or (key := fingerprint(corpus.test)) == record.test_fingerprint:
        return record
    model = load_model(folder, record.settings.device)
    test = evaluate(model, corpus.test, corpus.as_used(record.settings).train)
    counts = {**record.counts, "test": len(corpus.test)}
    record = replace(record, test=test, test_fingerprint=key, counts=counts)
    write_record(record, folder)
    return record


def claim(folder: Path, key: str) -> Path:
    """The place for unfinished work, in a folder that holds nothing but this same work."""
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file; a model needs a folder", file=str(folder))
    work = folder / UNFINISHED
    owner = work / f"{key}.owner"
    if not owner.exists():
        # A start that failed before its first checkpoint leaves nothing worth keeping.
        markers = set(work.glob("*.owner"))
        if any(path.is_file() and path not in markers for path in folder.rglob("*")):
            raise _occupied(folder)
        for marker in markers:
            marker.unlink()
        with write_text(owner):
            pass
    return work


def _occupied(folder: Path) -> InputError:
    cause = "this folder holds other files, or a run with other settings or data; name a new one"
    return InputError(cause, file=str(folder))


def _backend(settings: Settings) -> ModuleType:
    """A module with `fit` and `load`. Found by name, so that only its users import torch."""
    if settings.is_crf:
        return import_module("annotation_platform.spans.learning.crf")
    return needing_torch("worker.training.backend", otherwise=", or use the model crf")


def needing_torch(module: str, *, otherwise: str = "") -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        cause = f"an encoder needs {error.name}: install crowdspan[training]{otherwise}"
        raise InputError(cause) from None


def _environment(model: Model) -> dict[str, str]:
    return {
        "crowdspan": metadata.version("crowdspan"),
        "python": platform.python_version(),
        "tokenizer": str(TOKENIZER_VERSION),
        **model.environment(),
    }


def _counts(used: Corpus, model: Model) -> dict[str, int]:
    misfits = (tag(each, tokenize(each.document.text), model.labels).misfits for each in used.train)
    sizes = {name: len(getattr(used, name)) for name in ("train", "dev", "domain", "task")}
    return {**sizes, "misfit_spans": sum(misfits)}
