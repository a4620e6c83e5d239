"""Test F1 on WNUT 2017 (Derczynski, Nichols, van Erp and Limsopatham), beside its winner's.

    python -m benchmarks.wnut17 ../shared/data/wnut17 /tmp/wnut17 crf FacebookAI/roberta-base

The second argument keeps the models: run again, it goes on from the last checkpoint.
"""

import sys
import time
from pathlib import Path

from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.learning.engine import train
from annotation_platform.spans.learning.examples import Corpus, reference_examples
from annotation_platform.spans.learning.model import Progress
from annotation_platform.spans.learning.settings import Settings

WINNER, ENCODER_TARGET = 0.419, 0.50
EPOCHS = 3  # about an hour on one CPU core


def read_corpus(folder: Path) -> Corpus:
    files = (folder / f"{split}.conll" for split in ("train", "dev", "test"))
    return Corpus(*(reference_examples(read_dataset(file, "conll")) for file in files))


def show(progress: Progress) -> None:
    if progress.dev_f1 is not None or progress.step % 20 == 0:
        print(f"{time.process_time():.0f} CPU s: {progress}", file=sys.stderr, flush=True)


def main(data: str, output: str, *models: str) -> bool:
    """Whether every encoder meets the target."""
    corpus, met = read_corpus(Path(data)), True
    for model in models:
        settings = Settings(model, epochs=EPOCHS)
        record = train(settings, corpus, Path(output) / Path(model).name, show)
        test = record.test["span"]
        print(
            f"{model}: test F1 {test['f1']:.3f} (precision {test['precision']:.3f}, recall "
            f"{test['recall']:.3f}), dev F1 {record.dev_f1:.3f}; the winner of 2017 has {WINNER}"
        )
        met &= settings.is_crf or test["f1"] >= ENCODER_TARGET
    return met


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
