"""Judging an annotator's accuracy on gold, with its uncertainty.

Each grade counts as that fraction of a success in one trial, which gives a Beta distribution for
the true accuracy. Partial grades vary less than coin flips, so this errs toward keeping people.
"""

from collections.abc import Mapping, Sequence
from math import floor
from statistics import fmean, median
from typing import NamedTuple

from scipy.special import betainc, betaincinv

DEFAULT_MIN_ACCURACY = 0.4
STRICT_MIN_ACCURACY = 0.75
CERTAINTY = 0.9
FEWEST_MISSES = 3
FEWEST_GRADES_TO_SUGGEST = 3


class Accuracy(NamedTuple):
    """The true accuracy is above `low` with `CERTAINTY`, and as surely below `high`."""

    mean: float | None
    low: float
    high: float
    count: int  # type: ignore[assignment]


def accuracy_of(scores: Sequence[float]) -> Accuracy:
    low, high = betaincinv(*_beta(scores), [1 - CERTAINTY, CERTAINTY])
    return Accuracy(fmean(scores) if scores else None, float(low), float(high), len(scores))


def is_clearly_below(scores: Sequence[float], minimum: float) -> bool:
    """Whether the scores are clearly below the minimum. A slip or two never suffices."""
    misses = sum(score < minimum for score in scores)
    return misses >= FEWEST_MISSES and bool(betainc(*_beta(scores), minimum) >= CERTAINTY)


def suggest_minimum(scores: Mapping[int, Sequence[float]]) -> float | None:
    """Three fifths of the typical annotator's accuracy, rounded down to 0.05.

    How well a willing person can do depends on the task, so the bar is set by the crowd itself.
    """
    means = [fmean(own) for own in scores.values() if len(own) >= FEWEST_GRADES_TO_SUGGEST]
    return floor(median(means) * 0.6 * 20 + 1e-9) / 20 if len(means) >= 3 else None


def _beta(scores: Sequence[float]) -> tuple[float, float]:
    return 0.5 + sum(scores), 0.5 + len(scores) - sum(scores)
