"""Does `sequence` gain from a text model that was trained on its own consensus?

python -m benchmarks.model_as_annotator ../shared/data/news
"""

from dataclasses import replace
from pathlib import Path

import typer

from annotation_platform.spans.aggregation import aggregate
from annotation_platform.spans.dataset import Answer
from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.learning.examples import Example
from benchmarks.folds import out_of_fold
from benchmarks.sequence import f1, parts


def main(folder: Path) -> None:
    data = read_dataset(folder, "exchange")
    alone = aggregate(data, "sequence")
    predicted = out_of_fold([Example.from_consensus(data.documents[p.document], p) for p in alone])
    machine = [Answer(key, "the model", tuple(each.spans)) for key, each in predicted.items()]
    helped = aggregate(replace(data, answers=data.answers + machine), "sequence")
    for part, reference in parts(data).items():
        without, with_model = (f1(data, each, reference, "span") for each in (alone, helped))
        print(f"{part}: span F1 {without:.3f} alone, {with_model:.3f} with the model")


if __name__ == "__main__":
    typer.run(main)
