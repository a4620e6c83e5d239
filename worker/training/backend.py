"""An encoder's way through its stages: domain adaptation, task adaptation, then training."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.learning.evaluation import f1_on
from annotation_platform.spans.learning.examples import Corpus, Example, fingerprint, labels_of
from annotation_platform.spans.learning.model import OnProgress
from annotation_platform.spans.learning.record import read_record
from annotation_platform.spans.learning.settings import Settings
from annotation_platform.spans.learning.tags import tag
from worker.training.encoding import padded
from worker.training.hardware import explaining_out_of_memory
from worker.training.loop import Stage, run_stage
from worker.training.masked_language import MaskedLanguage
from worker.training.tagger import ENCODER, HEAD, Tagger

# The settings that decide each adaptation. Runs that agree on them share its encoder.
_DOMAIN_NEEDS = ("model", "seed", "max_tokens", "batch_size", "learning_rate", "domain_epochs")
_TASK_NEEDS = (*_DOMAIN_NEEDS, "task_epochs", "head", "dropout", "long_text", "use_title")

_Adaptation = tuple[Stage, Callable[[Path], None]]  # the stage, and how to save its encoder


@explaining_out_of_memory()
def fit(
    settings: Settings, corpus: Corpus, work: Path, adapted: Path, on_progress: OnProgress
) -> Tagger:
    def adapt(
        start: Callable[[], _Adaptation], needs: Sequence[str], *data: Sequence[object]
    ) -> str:
        folder = adapted / fingerprint([getattr(settings, name) for name in needs], *data)
        if not folder.exists():
            torch.manual_seed(settings.seed)
            stage, save_encoder = start()
            checkpoint = work / f"{stage.name}.pt"
            run_stage(stage, settings, checkpoint, on_progress)
            save_encoder(work / stage.name)
            adapted.mkdir(parents=True, exist_ok=True)
            (work / stage.name).rename(folder)
            checkpoint.unlink()
        return str(folder)

    source = settings.model
    if corpus.domain:
        source = adapt(partial(_domain, settings, corpus), _DOMAIN_NEEDS, corpus.domain)
    if corpus.task:
        start = partial(_task, source, settings, corpus)
        source = adapt(start, _TASK_NEEDS, corpus.domain, corpus.task)
    torch.manual_seed(settings.seed)
    tagger = Tagger(source, settings, labels_of(corpus.train))
    stage = _tagging("train", tagger, corpus.train, settings.epochs)
    stage = replace(stage, dev_f1=partial(f1_on, tagger, corpus.dev))
    run_stage(stage, settings, work / "train.pt", on_progress)
    return tagger


@explaining_out_of_memory()
def load(folder: Path, settings: Settings, labels: tuple[str, ...]) -> Tagger:
    damaged = InputError("the model's files are damaged; copy them again", file=str(folder))
    if not (folder / ENCODER).is_dir():
        raise damaged
    encoding = int(read_record(folder).environment.get("encoding", 1))
    tagger = Tagger(str(folder / ENCODER), replace(settings, precision="auto"), labels, encoding)
    try:
        tagger.head.load_state_dict(load_file(folder / HEAD))
    except (OSError, RuntimeError, SafetensorError):
        raise damaged from None
    return tagger


def _domain(settings: Settings, corpus: Corpus) -> _Adaptation:
    learner = MaskedLanguage(settings, corpus.domain)
    return learner.stage, learner.save_encoder


def _task(source: str, settings: Settings, corpus: Corpus) -> _Adaptation:
    """The other task has a head of its own, which is dropped: its labels need not be ours."""
    tagger = Tagger(source, settings, labels_of(corpus.task))
    return _tagging("task", tagger, corpus.task, settings.task_epochs), tagger.save_encoder


def _tagging(name: str, tagger: Tagger, examples: Sequence[Example], epochs: int) -> Stage:
    passages, tags, weights = [], [], []
    for example in examples:
        tokens, own = tagger.encoding.passages(example.document)
        tagged = tag(example, tokens, tagger.labels)
        for passage in own:
            part = slice(passage.window.reads.start, passage.window.reads.stop)
            passages.append(passage)
            tags.append(torch.tensor(tagged.tags[part]))
            weights.append(torch.tensor(tagged.weights[part], dtype=torch.float32))
    if not passages:
        raise InputError(f"the {name} data has no text but white space")
    # Batches hold like lengths, so a mean within each would favour the tokens of short texts.
    usual_weight = float(torch.cat(weights).sum()) * min(1, tagger.settings.batch_size / len(tags))
    device = tagger.hardware.device

    def loss(chosen: list[int]) -> Tensor:
        batch = tagger.encoding.batch([passages[i] for i in chosen], device)
        wanted = padded([tags[i] for i in chosen], device)
        weight = padded([weights[i] for i in chosen], device)
        return tagger.head.loss(tagger(batch), wanted, weight, batch.is_token) / usual_weight

    return Stage(name, tagger, epochs, [len(passage.subwords) for passage in passages], loss)
