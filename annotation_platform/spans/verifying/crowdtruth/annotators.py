"""Worker-worker agreement, worker cosine, and who counts as a spammer by them."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from annotation_platform.spans.measures.agreement.figures import ratio
from annotation_platform.spans.measures.panels import deal_panels
from annotation_platform.spans.verifying.judgments import Judgment, Unit

# Somebody is always a standard deviation below the mean, even where all are nearly alike.
LEAST_SPAM_GAP = 0.1
FEWEST_SPAM_UNITS = 5  # to differ once or twice is an opinion

Floats = NDArray[np.float64]


class AnnotatorScore(NamedTuple):
    """Both measures are None for someone who shared no unit with anyone."""

    units: int
    agreement: float | None  # worker-worker agreement
    cosine: float | None  # worker cosine
    spam: bool


def score_annotators(units: Mapping[Unit, Sequence[Judgment]]) -> dict[str, AnnotatorScore]:
    names = sorted({each.annotator for judgments in units.values() for each in judgments})
    if not names:
        return {}
    choices, unit_of_choice = _choices(units, names)
    sizes = choices @ unit_of_choice
    agreement = np.zeros(len(names))
    for rows in _panels(units, names):
        agreement[rows] = _agreement(choices[rows], sizes[rows])
    cosine = _cosine(choices, unit_of_choice, sizes)
    judged = np.diff(sizes.indptr)
    spam = _is_low(agreement) & _is_low(cosine) & (judged >= FEWEST_SPAM_UNITS)
    return {
        name: AnnotatorScore(
            int(judged[row]), _defined(agreement[row]), _defined(cosine[row]), bool(spam[row])
        )
        for row, name in enumerate(names)
    }


def _choices(
    units: Mapping[Unit, Sequence[Judgment]], names: Sequence[str]
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Who made which choice, and to which unit it belongs. "None" is a choice of every unit."""
    row_of = {name: row for row, name in enumerate(names)}
    rows, columns, owners = array("q"), array("q"), array("q")
    for number, (unit, judgments) in enumerate(units.items()):
        none = len(owners)
        column_of = {each: column for column, each in enumerate(unit.candidates, none + 1)}
        owners.extend([number] * (len(unit.candidates) + 1))
        for judgment in judgments:
            chosen = [column_of[each] for each in judgment.chosen] or [none]
            rows.extend([row_of[judgment.annotator]] * len(chosen))
            columns.extend(chosen)
    count = len(owners)
    return (
        sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(names), count)),
        sparse.csr_array((np.ones(count), (np.arange(count), owners)), shape=(count, len(units))),
    )


def _panels(units: Mapping[Unit, Sequence[Judgment]], names: Sequence[str]) -> Iterable[list[int]]:
    """The rows of each panel. Unless the crowd is very large, one panel holds them all."""
    by_document, rows = defaultdict[str, set[str]](set), defaultdict(list)
    for unit, judgments in units.items():
        by_document[unit.document].update(each.annotator for each in judgments)
    panel_of = deal_panels(by_document.values())
    for row, name in enumerate(names):
        rows[panel_of[name]].append(row)
    return rows.values()


def _agreement(choices: sparse.csr_array, sizes: sparse.csr_array) -> Floats:
    """The share of one's choices that another made too, averaged by the units they shared."""
    judged = sizes.sign()
    shared = judged @ judged.T
    weighted = shared * (choices @ choices.T) * (sizes @ judged.T).power(-1)
    with_oneself = shared.diagonal()
    return ratio(weighted.sum(axis=1) - with_oneself, shared.sum(axis=1) - with_oneself)


def _cosine(
    choices: sparse.csr_array, unit_of_choice: sparse.csr_array, sizes: sparse.csr_array
) -> Floats:
    """The mean cosine between one's choices in a unit and the sum of everyone else's."""
    votes = choices.sum(axis=0)
    judged = sizes.tocoo()
    with_all = ((choices * votes).tocsr() @ unit_of_choice)[judged.row, judged.col]
    own = judged.data
    others = (votes**2 @ unit_of_choice)[judged.col] - 2 * with_all + own
    shared = others > 0
    cosines = (with_all - own)[shared] / np.sqrt(own * others)[shared]
    rows, count = judged.row[shared], choices.shape[0]
    return ratio(np.bincount(rows, cosines, count), np.bincount(rows, minlength=count))


def _is_low(scores: Floats) -> NDArray[np.bool_]:
    defined = scores[~np.isnan(scores)]
    if not len(defined):
        return np.zeros(len(scores), bool)
    return scores < float(defined.mean()) - max(float(defined.std()), LEAST_SPAM_GAP)


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else float(np.clip(value, 0, 1))
