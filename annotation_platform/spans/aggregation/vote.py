"""Counting votes on one document, for spans or for characters, and the confidence they give."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from annotation_platform.spans.dataset import Answer, Prediction
from annotation_platform.spans.measures.scores import span_f1
from annotation_platform.spans.overlap import flattened
from annotation_platform.spans.span import Span

# Sums of weights are not exact: 0.1 + 0.2 must not outvote 0.3.
TOLERANCE = 1e-9


class Vote:
    """The answers to one document. `weights` are by annotator; without them, all are equal."""

    def __init__(
        self, answers: Sequence[Answer], weights: Mapping[str, float] | None = None
    ) -> None:
        # Sorted, so that no sum depends on the order in which the answers came.
        self._answers = answers = sorted(answers, key=lambda each: each.annotator)
        self._weights = [weights[answer.annotator] if weights else 1.0 for answer in answers]
        if not any(self._weights):  # nobody is trusted, so nobody is trusted more
            self._weights = [1.0] * len(answers)
        self._total = sum(self._weights)

    def shares(self) -> dict[Span, float]:
        """For each span, the share of answers that gave exactly it."""
        support: dict[Span, float] = defaultdict(float)
        for answer, weight in zip(self._answers, self._weights, strict=True):
            for span in set(answer.spans):
                support[span] += weight
        return {span: weight / self._total for span, weight in support.items()}

    def by_character(self, more_than: float) -> list[Span]:
        """Spans of the characters whose commonest label has more than this share of answers."""
        spans: list[Span] = []
        before: dict[int, Span] = {}
        for start, end, marks in self._segments():
            label, share = self._commonest_label(marks)
            if share > more_than + TOLERANCE:
                voters = {voter: mark for voter, mark in marks.items() if mark.label == label}
                touches = bool(spans) and spans[-1].end == start and spans[-1].label == label
                if touches and self._are_joined(before, voters):
                    start = spans.pop().start
                spans.append(Span(start, end, label))
                before = voters
        return spans

    def prediction(self, spans: Iterable[Span]) -> Prediction:
        """The consensus of these spans, with a confidence for each and for the whole."""
        shares = self.shares()
        kept = {span: shares.get(span, 0.0) for span in sorted(spans)}
        weighted_f1 = sum(
            weight * span_f1(answer.spans, kept)
            for answer, weight in zip(self._answers, self._weights, strict=True)
        )
        return Prediction(self._answers[0].document, kept, weighted_f1 / self._total)

    def _segments(self) -> Iterator[tuple[int, int, Mapping[int, Span]]]:
        """Each marked stretch in which no answer changes, with every voter's span there."""
        opening: dict[int, list[tuple[int, Span]]] = defaultdict(list)
        closing: dict[int, list[int]] = defaultdict(list)
        for voter, answer in enumerate(self._answers):
            for span in flattened(answer.spans):
                opening[span.start].append((voter, span))
                closing[span.end].append(voter)
        marks: dict[int, Span] = {}
        for start, end in pairwise(sorted(opening.keys() | closing.keys())):
            for voter in closing.get(start, ()):
                del marks[voter]
            marks.update(opening.get(start, ()))
            if marks:
                yield start, end, marks

    def _commonest_label(self, marks: Mapping[int, Span]) -> tuple[str, float]:
        """A tie goes to the label that sorts first, whatever the order of the answers."""
        support: dict[str, float] = defaultdict(float)
        for voter, span in marks.items():
            support[span.label] += self._weights[voter]
        most = max(support.values())
        tied = most - TOLERANCE * self._total
        return min(label for label in support if support[label] >= tied), most / self._total

    def _are_joined(self, left: Mapping[int, Span], right: Mapping[int, Span]) -> bool:
        """Whether at least half of those who voted for both sides did so in one span."""
        both = left.keys() & right.keys()
        weight = sum(self._weights[voter] for voter in both)
        joined = sum(self._weights[voter] for voter in both if left[voter] == right[voter])
        return weight > 0 and joined / weight >= 0.5 - TOLERANCE
