"""From a score for each token and tag to spans and confidences, alike for every model."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from annotation_platform.spans.dataset import Prediction
from annotation_platform.spans.learning.tags import Tokens, tag_count, tagged_spans

Scores = NDArray[np.float64]
_FLOOR = -200.0  # keeps every allowed path above zero, so that no sum of chances vanishes


class Decoder:
    """A chain over BIO tags in which an inner tag can only continue its own label."""

    def __init__(self, labels: Sequence[str], transitions: Scores | None = None) -> None:
        self._labels = labels
        size = tag_count(labels)
        self._opening = np.zeros(size)
        self._opening[2::2] = -np.inf
        self._moves = np.tile(self._opening, (size, 1))
        for inner in range(2, size, 2):
            self._moves[inner - 1 : inner + 1, inner] = 0
        if transitions is not None:
            self._moves += np.maximum(transitions - transitions.max(), _FLOOR)
        self._move_odds = np.exp(self._moves)

    def decode(self, document: str, tokens: Tokens, scores: Scores) -> Prediction:
        """The likeliest spans. A span's confidence is the chance of all paths that hold it."""
        if not tokens:
            return Prediction(document, {}, 1.0)
        scores = np.maximum(scores - scores.max(axis=1, keepdims=True), _FLOOR)
        scores[0] += self._opening
        path = self._best_path(scores)
        before, after, odds = self._forward_backward(np.exp(scores))

        def chance(places: range, *, closed_to: int | None = None) -> float:
            first, last = places[0], places[-1]
            steps = [self._move_odds[path[i - 1], path[i]] * odds[i, path[i]] for i in places[1:]]
            onward = after[last, path[last]]
            if closed_to is not None and last + 1 < len(path):
                going_on = odds[last + 1, closed_to] * after[last + 1, closed_to]
                onward -= self._move_odds[path[last], closed_to] * going_on
            return float(np.clip(before[first, path[first]] * np.prod(steps) * onward, 0, 1))

        spans = {
            span: chance(places, closed_to=path[places[0]] + 1)
            for span, places in tagged_spans(path, tokens, self._labels)
        }
        if not spans:
            return Prediction(document, {}, chance(range(len(path))))
        expected_spans = float((before * after)[:, 1::2].sum())
        expected_f1 = 2 * sum(spans.values()) / (len(spans) + expected_spans)
        return Prediction(document, spans, min(1.0, expected_f1))

    def _best_path(self, scores: Scores) -> list[int]:
        best, came_from = scores[0], []
        for row in scores[1:]:
            through = best[:, None] + self._moves
            came_from.append(through.argmax(axis=0))
            best = through.max(axis=0) + row
        path = [int(best.argmax())]
        for origins in reversed(came_from):
            path.append(int(origins[path[-1]]))
        return path[::-1]

    def _forward_backward(self, odds: Scores) -> tuple[Scores, Scores, Scores]:
        """Scaled as by Rabiner (1989), the odds too: a tag's chance is before times after."""
        before, after = np.empty_like(odds), np.ones_like(odds)
        arriving = np.ones_like(odds[0])
        for place, row in enumerate(odds):
            row /= arriving @ row
            before[place] = arriving * row
            arriving = before[place] @ self._move_odds
        for place in range(len(odds) - 1, 0, -1):
            after[place - 1] = self._move_odds @ (odds[place] * after[place])
        return before, after, odds
