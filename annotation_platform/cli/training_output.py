"""What `crowdspan train` says before, during and after a run."""

import time
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import typer

from annotation_platform.cli.output import counted, note, print_table
from annotation_platform.spans.learning.examples import Corpus
from annotation_platform.spans.learning.model import Progress
from annotation_platform.spans.learning.record import Record
from annotation_platform.spans.learning.search import Trial
from annotation_platform.spans.learning.vocabulary import vocabulary_overlap

_SECONDS_BETWEEN_NOTES = 10


def describe(corpus: Corpus) -> None:
    kept = corpus.without_leaks()
    if left_out := len(corpus.train) - len(kept.train):
        note(f"Left out of train, because dev or test has it too: {counted(left_out, 'text')}.")
    for earlier, later in combinations(("train", "dev", "test"), 2):
        known = {each.document.text for each in getattr(kept, earlier)}
        if repeats := sum(each.document.text in known for each in getattr(corpus, later) or ()):
            texts_repeated = counted(repeats, f"{later} text")
            note(f"{earlier.capitalize()} repeats {texts_repeated}, which flatters that score.")
    task_texts = [each.document.text for each in kept.task]
    for name, given, texts in (
        ("Domain", corpus.domain, kept.domain),
        ("Task", corpus.task, task_texts),
    ):
        if given:
            overlap = vocabulary_overlap(corpus.train, texts)
            shared, marked = ("-" if part is None else f"{part:.1%}" for part in overlap[1:])
            note(
                f"{name} adaptation reads {counted(len(texts), 'text')} and leaves out "
                f"{len(given) - len(texts):,} as dev or test text. Its vocabulary overlap with "
                f"train is {shared}, and it has {marked} of the words in spans."
            )


class Reporter:
    def __init__(self) -> None:
        self._next_note = 0.0

    def __call__(self, number: int, runs: int, progress: Progress) -> None:
        if progress.dev_f1 is None and time.monotonic() < self._next_note:
            return
        self._next_note = time.monotonic() + _SECONDS_BETWEEN_NOTES
        run = f"run {number} of {runs}, " if runs > 1 else ""
        dev = "" if progress.dev_f1 is None else f", dev F1 {progress.dev_f1:.4f}"
        step = f"step {progress.step:,} of {progress.steps:,}"
        note(f"{run}{progress.stage}: {step}, loss {progress.loss:.4f}{dev}")


def print_trials(trials: Sequence[Trial]) -> None:
    best = max(trials, key=lambda trial: trial.mean)
    print_table(
        [*best.changes, "mean dev F1", "spread", ""],
        (
            [*map(str, t.changes.values()), t.mean, t.spread, "chosen" if t is best else ""]
            for t in trials
        ),
    )
    typer.echo()


def print_scores(record: Record) -> None:
    rows: list[list[Any]] = []
    for split, scores in ("dev", record.dev), ("test", record.test):
        if scores:
            parts = [
                ("(all)", scores["span"]),
                *((f"({k})", scores[k]) for k in ("seen", "unseen")),
            ]
            parts += ((label, levels["span"]) for label, levels in scores["labels"].items())
            rows += ([split, name, *counts.values()] for name, counts in parts)
    print_table(["split", "spans", "precision", "recall", "F1", "TP", "FP", "FN"], rows)
