"""What `sequence` gains from the confidences of a real model that answers beside a real crowd.

    python -m benchmarks.machine_confidences ../shared/data /tmp/models

A CRF learns from one half of a set's reference and answers the other half, and the other way round.
`dslim/bert-base-NER` answers `oke-tools`. The second argument keeps the models' answers.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import fmean

import typer

from annotation_platform.spans.aggregation import aggregate
from annotation_platform.spans.dataset import Answer, Dataset
from annotation_platform.spans.formats import read_dataset, write_dataset
from annotation_platform.spans.learning import crf
from annotation_platform.spans.learning.examples import Corpus, reference_examples
from annotation_platform.spans.learning.model import ignore_progress
from annotation_platform.spans.learning.settings import Settings
from benchmarks.sequence import calibration_error, f1, replay

SETS = {"news": "span", "oke-tools": "span", "trials": "character", "opinions": "character"}
DRAWS = 3


def by_a_crf(data: Dataset) -> Iterator[Answer]:
    examples = reference_examples(data)
    halves = examples[0::2], examples[1::2]
    for train, others in (halves, halves[::-1]):
        model = crf.fit(Settings(), Corpus(train, train), Path(), Path(), ignore_progress)
        for each in model.predict(example.document for example in others):
            yield Answer(each.document, "model", tuple(each.spans), confidences=each.spans)


def by_a_classifier(data: Dataset) -> Iterator[Answer]:
    from worker.training.token_classifier import TokenClassifier

    texts = [document.text for document in data.documents.values()]
    found = TokenClassifier("dslim/bert-base-NER").predict(texts)
    for key, own in zip(data.documents, found, strict=True):
        sure = {span._replace(label="Entity"): value for span, value in own.items()}
        yield Answer(key, "model", tuple(sure), confidences=sure)


def model_answers(data: Dataset, name: str, kept: Path) -> list[Answer]:
    if not (kept / name).exists():
        answers = by_a_classifier(data) if name == "oke-tools" else by_a_crf(data)
        write_dataset(Dataset(data.documents, list(answers)), kept / name, "exchange")
    return read_dataset(kept / name, "exchange").answers


def shuffled(answers: list[Answer]) -> list[Answer]:
    """The same answers, with confidences that say nothing."""
    values = [value for each in answers for value in each.confidences.values()]
    Random(0).shuffle(values)
    return [replace(each, confidences={s: values.pop() for s in each.spans}) for each in answers]


def main(folder: Path, kept: Path) -> None:
    print("F1 (calibration error) without confidences, with them, and with shuffled ones")
    for name, by in SETS.items():
        data = read_dataset(folder / name, "exchange")
        sure = model_answers(data, name, kept)
        plain = [replace(each, confidences={}) for each in sure]
        for count in (1, 2, 0):
            crowds = [replay(data, seed, count, 0) for seed in range(DRAWS)] if count else [data]
            figures = []
            for model in (plain, sure, shuffled(sure)):
                fits = [aggregate(replace(each, answers=each.answers + model)) for each in crowds]
                score = fmean(f1(data, fit, data.reference, by) for fit in fits)
                error = fmean(calibration_error(fit, data.reference) for fit in fits)
                figures.append(f"{score:.3f} ({error:.3f})")
            print(f"{name}, {count or 'all'} of the crowd's answers:", *figures, flush=True)


if __name__ == "__main__":
    typer.run(main)
