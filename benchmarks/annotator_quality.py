"""Annotator quality, flags and the weighted vote, against the reference of real crowds.

Usage: python -m benchmarks.annotator_quality FOLDER:LEVEL ...   (LEVEL: span or character)
"""

import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from scipy.stats import spearmanr

from annotation_platform.cli.output import Cell, print_table
from annotation_platform.spans.aggregation import aggregate
from annotation_platform.spans.aggregation.method import Evidence
from annotation_platform.spans.aggregation.sequence.crowd import learn_crowd
from annotation_platform.spans.annotators.suspicion import Sign, find_flags
from annotation_platform.spans.dataset import Dataset
from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.measures.scores import score
from annotation_platform.spans.span import Span, Spans

FEWEST_SCORED = 5
SIGNS = [sign for sign in Sign if sign != Sign.MACHINE]  # which has a benchmark of its own


def f1(dataset: Dataset, level: str, spans: Mapping[str, Iterable[Span]]) -> float:
    """Over the documents of `spans` that have a reference."""
    reference = {key: dataset.reference[key] for key in spans if key in dataset.reference}
    scores = score(dataset.documents, reference, spans)
    return (scores.span if level == "span" else scores.character).f1 or 0.0


def consensus_f1(dataset: Dataset, level: str, method: str) -> float:
    """Over the whole reference: a document without answers counts as empty."""
    found = {each.document: each.spans for each in aggregate(dataset, method)}
    return f1(dataset, level, {key: found.get(key, ()) for key in dataset.reference})


def true_f1(dataset: Dataset, level: str) -> dict[str, float]:
    scored: dict[str, dict[str, Spans]] = defaultdict(dict)
    for key, answers in dataset.counted_answers().items():
        if key in dataset.reference:
            for answer in answers:
                scored[answer.annotator][key] = answer.spans
    return {
        name: f1(dataset, level, own) for name, own in scored.items() if len(own) >= FEWEST_SCORED
    }


def rank_correlation(quality: Mapping[str, float], truth: Mapping[str, float]) -> float:
    return float(spearmanr([quality[name] for name in truth], list(truth.values())).statistic)


def row(folder: Path, level: str) -> list[Cell]:
    dataset = read_dataset(folder, "exchange")
    answers, truth = dataset.counted_answers(), true_f1(dataset, level)
    quality = learn_crowd(Evidence(dataset.documents, answers)).quality
    flags = find_flags(dataset.documents, answers, quality)
    return [
        folder.name,
        len(quality),
        len(truth),
        rank_correlation(quality, truth),
        *(consensus_f1(dataset, level, method) for method in ("majority", "weighted")),
        *(len({flag.annotator for flag in flags if flag.sign == sign}) for sign in SIGNS),
    ]


if __name__ == "__main__":
    chosen = [argument.rpartition(":") for argument in sys.argv[1:]]
    if not chosen or any(level not in ("span", "character") for *_, level in chosen):
        sys.exit(__doc__)
    header = ["", "annotators", "ranked", "Spearman", "majority", "weighted", *SIGNS]
    print_table(header, [row(Path(folder), level) for folder, _, level in chosen])
