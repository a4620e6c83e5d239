"""What every kind of model offers, and what it says while it learns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from annotation_platform.spans.dataset import Document, Prediction


@dataclass(frozen=True, slots=True)
class Progress:
    stage: str  # "domain", "task" or "train", in that order
    step: int  # of this stage; after a resume, steps since the checkpoint come again
    steps: int  # at most: a run may stop early
    loss: float | None = None
    dev_f1: float | None = None  # on the steps that end with scoring dev
    tokens: int = 0  # subwords read in this step, without padding


# Raising from it stops the run; the same call later goes on from the last checkpoint.
OnProgress = Callable[[Progress], None]


class Model(Protocol):
    labels: tuple[str, ...]

    def predict(self, documents: Iterable[Document]) -> list[Prediction]:
        """One prediction for each document, in order."""

    def save(self, folder: Path) -> None: ...

    def environment(self) -> dict[str, str]:
        """Versions of the libraries behind it, and what it runs on."""


def ignore_progress(progress: Progress) -> None:
    pass
