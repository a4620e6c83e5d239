"""Large data sets are fitted in blocks of equal size, which bounds memory and keeps time linear."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from annotation_platform.spans.aggregation.method import Evidence
from annotation_platform.spans.aggregation.sequence.problem import Problem

# A character counts 1, and a distinct span `_SPAN_SIZE` for each answer and for each label.
BLOCK_SIZE = 4_000_000
_SPAN_SIZE = 2


def problem_of(evidence: Evidence, keys: Sequence[str]) -> Problem:
    texts = [evidence.documents[key].text for key in keys]
    known = {at: evidence.known[key] for at, key in enumerate(keys) if key in evidence.known}
    return Problem(texts, [evidence.answers.get(key, ()) for key in keys], known)


def blocks(evidence: Evidence) -> Iterator[list[str]]:
    """The ids of each block's documents."""
    keys = [key for key in evidence.documents if key in evidence.answers or key in evidence.known]
    if not keys:
        return
    labels = {s.label for own in evidence.answers.values() for each in own for s in each.spans}

    def size(key: str) -> int:
        answers = evidence.answers.get(key, ())
        spans = len({span for answer in answers for span in answer.spans})
        return len(evidence.documents[key].text) + _SPAN_SIZE * spans * (len(answers) + len(labels))

    ends = np.cumsum([size(key) + 1 for key in keys])
    count = -(-ends[-1] // BLOCK_SIZE)
    block_of = dict(zip(keys, ((ends - 1) * count // ends[-1]).tolist(), strict=True))
    for _, block in groupby(keys, block_of.__getitem__):
        yield list(block)
