"""How well the default consensus knows its own chances in small pilots, drawn from real crowds.

Usage: python -m benchmarks.pilots ../shared/data

Each cell pools seeded pilots of 200 listings in all, and gives their spans' calibration error.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import fmean

from annotation_platform.cli.output import Cell, print_table
from annotation_platform.spans.aggregation import aggregate
from annotation_platform.spans.dataset import Dataset
from annotation_platform.spans.formats import read_dataset
from benchmarks.sequence import calibration_gap

SETS = ("news", "trials", "oke-tools", "opinions", "news-mixed")
SIZES, ANSWERS, LISTINGS = (5, 10, 20, 50), (1, 2, 3, 5), 200


def pilot(data: Dataset, size: int, answers: int, seed: int) -> Dataset:
    random, given = Random(f"{size} {answers} {seed}"), data.counted_answers()
    keys = [key for key in given if key in data.reference and len(given[key]) >= answers]
    keys = random.sample(keys, min(size, len(keys)))
    drawn = [answer for key in keys for answer in random.sample(given[key], answers)]
    return Dataset({key: data.documents[key] for key in keys}, drawn)


def outcomes(data: Dataset, size: int, answers: int) -> Iterator[tuple[float, bool, bool]]:
    """For each span: its confidence, whether it is right, and whether every answer gave it."""
    for seed in range(LISTINGS // size):
        drawn = pilot(data, size, answers, seed)
        given = drawn.counted_answers()
        for each in aggregate(drawn):
            for span, confidence in each.spans.items():
                is_unanimous = all(span in answer.spans for answer in given[each.document])
                yield confidence, span in data.reference[each.document], is_unanimous


def rows(folder: Path) -> Iterator[list[Cell]]:
    for name in SETS:
        data = read_dataset(folder / name, "exchange")
        for answers in ANSWERS:
            found = [list(outcomes(data, size, answers)) for size in SIZES]
            errors = [calibration_gap([row[:2] for row in own]) for own in found]
            sure, right = zip(*(row[:2] for own in found for row in own if row[2]), strict=True)
            yield [name, answers, *errors, fmean(errors), min(sure), fmean(sure), fmean(right)]


if __name__ == "__main__":
    sizes = [f"{size} listings" for size in SIZES]
    header = ["data", "answers", *sizes, "mean", "unanimous: least sure", "mean", "right"]
    print_table(header, rows(Path(sys.argv[1])))
