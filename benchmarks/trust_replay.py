"""Replay real crowds under the trust rules, with a fifth of the reference as gold.

    python -m benchmarks.trust_replay ../shared/data/news ../shared/data/trials

An annotator is graded on the gold that they happened to answer, in the order of the file. Once
clearly below the minimum, all their answers are discarded. Nothing can be collected again in a
replay, so a listing that loses every answer counts as empty.
"""

import sys
from collections import defaultdict
from itertools import product
from operator import ge
from pathlib import Path
from random import Random
from statistics import fmean

from annotation_platform.spans.aggregation import aggregate
from annotation_platform.spans.dataset import Dataset
from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.scores import character_f1, score
from annotation_platform.spans.trust import (
    DEFAULT_MIN_ACCURACY,
    STRICT_MIN_ACCURACY,
    is_clearly_below,
)

SEEDS = range(10)


def replay(data: Dataset, seed: int, minimum: float, method: str) -> tuple[float, float, float]:
    """The share of answers discarded, and the span and character F1 on the rest."""
    gold = set(Random(seed).sample(sorted(data.reference), len(data.reference) // 5))
    grades, stopped = defaultdict(list), set()
    for answer in data.answers:
        if answer.document in gold:
            own = grades[answer.annotator]
            own.append(character_f1(answer.spans, data.reference[answer.document]))
            if is_clearly_below(own, minimum):
                stopped.add(answer.annotator)
    others = [answer for answer in data.answers if answer.document not in gold]
    kept = [answer for answer in others if answer.annotator not in stopped]
    rest = {key: spans for key, spans in data.reference.items() if key not in gold}
    scored = Dataset({key: data.documents[key] for key in rest}, kept)
    predictions = aggregate(scored, method, gold_scores=grades)
    predicted = {p.document: tuple(p.spans) for p in predictions}
    scores = score(data.documents, rest, predicted)
    return 1 - len(kept) / len(others), scores.span.f1 or 0, scores.character.f1 or 0


def main(folders: list[str]) -> bool:
    """Whether the default minimum never lowers the mean F1."""
    print("data     method    minimum  discarded  span F1  character F1")
    harmless = True
    for folder, method in product(map(Path, folders), ("majority", "weighted")):
        data, means = read_dataset(folder, "exchange"), {}
        for minimum in (0, DEFAULT_MIN_ACCURACY, 0.5, STRICT_MIN_ACCURACY):
            runs = [replay(data, seed, minimum, method) for seed in SEEDS]
            discarded, *means[minimum] = (fmean(column) for column in zip(*runs, strict=True))
            span, character = means[minimum]
            print(
                f"{folder.name:8} {method:9} {minimum:7.2f} {discarded:10.1%} {span:8.4f}"
                f" {character:13.4f}"
            )
        harmless &= all(map(ge, means[DEFAULT_MIN_ACCURACY], means[0]))
    return harmless


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
