"""Sums and maxima over every way to choose candidates that do not overlap.

This is the forward-backward algorithm of a semi-Markov model. Candidates that overlap, directly
or through others, form a cluster; all clusters take each step together.
"""

import numpy as np

from annotation_platform.spans.aggregation.sequence.estimates import Flags, Floats, Numbers


class Lattice:
    def __init__(self, start: Numbers, end: Numbers) -> None:
        """`start` is in ascending order."""
        opens = np.ones(len(start), bool)
        opens[1:] = start[1:] >= np.maximum.accumulate(end)[:-1]
        cluster = np.cumsum(opens) - 1
        self._forward = _Sweep(start, end, cluster)
        self._backward = _Sweep(-end, -start, cluster.max(initial=0) - cluster)

    def chances(self, scores: Floats) -> Floats:
        """Each candidate's chance of being chosen, where a choice weighs exp(sum of scores)."""
        before, whole = self._forward.totals(scores)
        after, _ = self._backward.totals(scores)
        return np.asarray(np.exp(np.minimum(before + scores + after - whole, 0)))

    def best(self, scores: Floats) -> Flags:
        """The choice with the highest sum of scores."""
        return self._forward.best(scores)


class _Sweep:
    """Candidates by their ends. Place -1 stands for "none yet", and holds the total 0."""

    def __init__(self, start: Numbers, end: Numbers, cluster: Numbers) -> None:
        self._order = np.lexsort((start, end))
        self._place = np.argsort(self._order)
        cluster, places = cluster[self._order], np.arange(len(start))
        first = np.searchsorted(cluster, cluster)
        self._last = np.searchsorted(cluster, cluster, "right") - 1
        self._previous = np.where(places > first, places - 1, -1)
        clear = np.searchsorted(end[self._order], start[self._order], "right") - 1
        self._clear = np.where(clear >= first, clear, -1)  # the last that ends before it starts
        rank = places - first
        self._steps = np.split(np.argsort(rank, kind="stable"), np.cumsum(np.bincount(rank))[:-1])

    def totals(self, scores: Floats) -> tuple[Floats, Floats]:
        """For each candidate: the total of what may come before it, and of its whole cluster."""
        total = self._running(scores[self._order], np.logaddexp)
        return total[self._clear][self._place], total[self._last][self._place]

    def best(self, scores: Floats) -> Flags:
        total = self._running(scores[self._order], np.maximum)
        gains = total[:-1] > total[self._previous]
        chosen, at = np.zeros(len(scores), bool), np.unique(self._last)
        while len(at):
            chosen[at] = gains[at]
            at = np.where(gains[at], self._clear[at], self._previous[at])
            at = at[at >= 0]
        return chosen[self._place]

    def _running(self, scores: Floats, combine: np.ufunc) -> Floats:
        total = np.zeros(len(scores) + 1)
        for at in self._steps:
            total[at] = combine(total[self._previous[at]], scores[at] + total[self._clear[at]])
        return total
