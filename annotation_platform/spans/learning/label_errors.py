"""Likely wrong labels: where a model that never saw a listing is sure that they differ."""

import random
from collections.abc import Sequence

from annotation_platform.spans.cleaning.near_duplicates import NearDuplicates
from annotation_platform.spans.dataset import Prediction
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.learning.examples import Example
from annotation_platform.spans.span import Spans

_SIMILARITY = 0.8


def fold_numbers(examples: Sequence[Example], folds: int, seed: int) -> list[int]:
    """Each example's fold. Near duplicates share one, or a model would learn a copy's mistake."""
    copies = NearDuplicates()
    for example in examples:
        copies.add(example.document.text)
    groups = list(copies.groups(_SIMILARITY))
    distinct = sorted(set(groups))
    if len(distinct) < folds:
        raise InputError(f"{folds} folds need as many unlike listings; there are {len(distinct)}")
    random.Random(seed).shuffle(distinct)
    fold_of = {group: place % folds for place, group in enumerate(distinct)}
    return [fold_of[group] for group in groups]


def suspicion(labelled: Spans, predicted: Prediction) -> float:
    """A span that only the model has counts as its confidence. A labelled one in a place where
    the model sees nothing counts as its confidence in the whole listing.
    """
    added = [span for span in predicted.spans if span not in labelled]
    unseen = [
        span
        for span in labelled
        if not any(span.start < other.end and other.start < span.end for other in predicted.spans)
    ]
    return sum(predicted.spans[span] for span in added) + len(unseen) * (predicted.confidence or 0)
