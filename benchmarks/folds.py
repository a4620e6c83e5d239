"""A CRF's spans on each document, from the folds that did not train on it."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from annotation_platform.spans.dataset import Prediction
from annotation_platform.spans.learning import engine
from annotation_platform.spans.learning.examples import Corpus, Example
from annotation_platform.spans.learning.label_errors import fold_numbers
from annotation_platform.spans.learning.settings import Settings

FOLDS = 4
DEV_SIZE = 10  # the CRF chooses nothing on dev


def out_of_fold(examples: Sequence[Example]) -> dict[str, Prediction]:
    numbered = list(zip(fold_numbers(examples, FOLDS, 0), examples, strict=True))
    predicted = {}
    for fold in range(FOLDS):
        others = [example for number, example in numbered if number != fold]
        with TemporaryDirectory() as scratch:
            engine.train(Settings(), Corpus(others, others[:DEV_SIZE]), Path(scratch))
            own = (example.document for number, example in numbered if number == fold)
            predicted |= {p.document: p for p in engine.load_model(Path(scratch)).predict(own)}
    return predicted
