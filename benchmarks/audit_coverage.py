"""How often an audit's 95% interval holds the true F1 of the listings that it did not draw.

    python -m benchmarks.audit_coverage ../shared/data/news ../shared/data/trials

The reference stands in for the expert. Each run draws with another seed.
"""

import sys
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from annotation_platform.cli.output import print_table
from annotation_platform.spans.aggregation import aggregate
from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.reviewing.audit import (
    DEFAULT_SIZE,
    SMALLEST_SIZE,
    drawing_order,
    estimate_f1,
)
from annotation_platform.spans.reviewing.effort import Comparisons
from annotation_platform.spans.span import Spans

RUNS, WANTED = 100, 90


class Coverage(NamedTuple):
    covered: int
    mean_width: float


def reviewed_consensus(folder: Path, method: str) -> Comparisons:
    data = read_dataset(folder, "exchange")
    known = (row for row in aggregate(data, method) if row.document in data.reference)
    return {n: (data.reference[row.document], tuple(row.spans)) for n, row in enumerate(known)}


def true_f1(pairs: list[tuple[Spans, Spans]]) -> float:
    right = sum(len(set(expert) & set(crowd)) for expert, crowd in pairs)
    return 2 * right / sum(len(expert) + len(crowd) for expert, crowd in pairs)


def coverage(listings: Comparisons, size: int) -> Coverage:
    covered, widths = 0, []
    for seed in range(RUNS):
        order = drawing_order(listings, seed)
        truth = true_f1([listings[key] for key in order[size:]])
        estimate = estimate_f1([listings[key] for key in order[:size]], len(order) - size)
        if estimate:
            covered += estimate.low <= truth <= estimate.high
            widths.append(estimate.high - estimate.low)
    return Coverage(covered, mean(widths))


if __name__ == "__main__":
    rows = [
        [folder.name, method, len(listings), size, *coverage(listings, size)]
        for folder in map(Path, sys.argv[1:])
        for method in ("majority", "weighted")
        for listings in [reviewed_consensus(folder, method)]
        for size in (SMALLEST_SIZE, DEFAULT_SIZE)
    ]
    print_table(["data", "method", "listings", "drawn", "covered", "mean width"], rows)
    sys.exit(any(row[4] < WANTED for row in rows))
