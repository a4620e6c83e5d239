"""How soon the review queue brings an expert to the errors of a real crowd's consensus.

    python -m benchmarks.review_order ../shared/data/news ../shared/data/trials

An error is a span that is in the consensus or in the reference, but not in both. The figure is
the share of all errors within the first 30% of the characters. A random order gives 30%.
"""

import sys
from collections.abc import Callable
from pathlib import Path

from annotation_platform.spans.aggregation import DEFAULT_METHOD, aggregate
from annotation_platform.spans.dataset import Dataset, Prediction
from annotation_platform.spans.doubts import expected_errors, priority
from annotation_platform.spans.formats import read_dataset

READ = 0.3


def shares(data: Dataset) -> dict[str, float]:
    answers = data.counted_answers()
    predictions = [p for p in aggregate(data) if p.document in data.reference]

    def length(p: Prediction) -> int:
        return len(data.documents[p.document].text)

    def errors(p: Prediction) -> int:
        return len(p.spans.keys() ^ set(data.reference[p.document]))

    def queued(p: Prediction) -> float:
        given = [answer.spans for answer in answers[p.document]]
        return priority(expected_errors(p.spans, given, length(p)), length(p))

    def found(first: Callable[[Prediction], float]) -> float:
        left, met = READ * sum(map(length, predictions)), 0.0
        for p in sorted(predictions, key=first, reverse=True):
            met += errors(p) * min(1, max(0, left) / length(p))
            left -= length(p)
        return met / sum(map(errors, predictions))

    return {
        "the queue": found(queued),
        "least confident first": found(lambda p: -p.confidence),
        "knowing the errors": found(lambda p: errors(p) / length(p)),
    }


def main(folders: list[str]) -> bool:
    """Whether the queue beats a random order everywhere."""
    beats = True
    for folder in map(Path, folders):
        found = shares(read_dataset(folder, "exchange"))
        print(f"{folder.name}, {DEFAULT_METHOD}:", *(f"{k} {v:.1%};" for k, v in found.items()))
        beats &= found["the queue"] > READ
    return beats


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
