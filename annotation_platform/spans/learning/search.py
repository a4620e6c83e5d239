"""Several runs, of which dev chooses one. Only that one ever meets the test split."""

import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from annotation_platform.spans.formats.common.files import write_text
from annotation_platform.spans.learning import engine
from annotation_platform.spans.learning.examples import Corpus, fingerprint
from annotation_platform.spans.learning.model import Progress
from annotation_platform.spans.learning.plans import Plan
from annotation_platform.spans.learning.record import RECORD, Record
from annotation_platform.spans.learning.settings import Settings

TRIALS = "search.json"

# Called with the run's number from 1, the number of runs, and that run's progress.
OnRunProgress = Callable[[int, int, Progress], None]


@dataclass(frozen=True, slots=True)
class Trial:
    changes: Mapping[str, Any]
    dev_f1: Sequence[float]  # one a seed

    @property
    def mean(self) -> float:
        return fmean(self.dev_f1)

    @property
    def spread(self) -> float | None:
        """The sample standard deviation, which one seed leaves undefined."""
        return stdev(self.dev_f1) if len(self.dev_f1) > 1 else None

    def as_json(self) -> dict[str, Any]:
        return {**asdict(self), "mean": self.mean, "spread": self.spread}


@dataclass(frozen=True, slots=True)
class Outcome:
    trials: Sequence[Trial]
    record: Record  # of the best seed of the trial with the best mean


def search(
    base: Settings,
    plan: Plan,
    corpus: Corpus,
    folder: Path,
    on_progress: OnRunProgress = lambda number, runs, progress: None,
) -> Outcome:
    """Leaves the chosen model in `folder`, as `train` does. Called again, it resumes or reports."""
    planned, runs = plan.changes(base), plan.every_run(base)
    for settings in runs:
        corpus.check(settings)
    corpus = corpus.without_leaks()
    every_run = (settings.as_json() for settings in runs)
    key = fingerprint(every_run, corpus.train, corpus.dev, corpus.domain, corpus.task)
    if (finished := _read_trials(folder, key)) is not None:
        return Outcome(finished, engine.score_test(corpus, folder))

    work = engine.claim(folder, key)
    trials: list[Trial] = []
    leader, number = work, 0
    for changes in planned:
        scores: dict[Path, float] = {}
        for settings in plan.runs(base, changes):
            number += 1
            report, own = partial(on_progress, number, len(runs)), work / f"run-{number}"
            scores[own] = engine.fit(settings, corpus, own, report, work / "adapted").dev_f1
        trials.append(Trial(changes, tuple(scores.values())))
        if all(trials[-1].mean > earlier.mean for earlier in trials[:-1]):
            leader = max(scores, key=scores.__getitem__)
        for earlier in range(1, number + 1):
            if (run := work / f"run-{earlier}") != leader:
                _drop_weights(run)

    record = engine.score_test(corpus, leader)
    shutil.copytree(leader, folder, dirs_exist_ok=True)
    with write_text(folder / TRIALS) as file:
        json.dump({"fingerprint": key, "trials": [t.as_json() for t in trials]}, file, indent=2)
    shutil.rmtree(work)
    return Outcome(trials, record)


def _read_trials(folder: Path, key: str) -> list[Trial] | None:
    if not (folder / TRIALS).is_file():
        return None
    stored = json.loads((folder / TRIALS).read_bytes())
    if stored["fingerprint"] != key:
        return None
    return [Trial(each["changes"], tuple(each["dev_f1"])) for each in stored["trials"]]


def _drop_weights(run: Path) -> None:
    """A beaten run keeps its record, so that a resumed search does not train it again."""
    for path in run.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name != RECORD:
            path.unlink()
