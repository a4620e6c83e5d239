"""What a set of predictions got right and wrong, span by span."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scipy.special import bdtr

from annotation_platform.spans.gold import GoldSpan
from annotation_platform.spans.measures.scores import Counts
from annotation_platform.spans.span import Span

_WRONG = ("partial", "mislabelled", "spurious")


@dataclass(slots=True)
class Outcome:
    """Counts by label and kind: "found", "missed", or one of the three ways to be wrong."""

    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    errors: set[tuple[str, Span]] = field(default_factory=set)  # missed or wrong, by document

    def add(self, document: str, reference: Sequence[GoldSpan], predicted: set[Span]) -> None:
        """Count one document.

        Optional spans, and second accepted versions, are not right or wrong.
        """
        accepted = {span for item in reference for span in item.accepted}
        for item in reference:
            if not item.optional:
                missed = predicted.isdisjoint(item.accepted)
                self._count(document, item.span, "missed" if missed else "found")
        for span in predicted - accepted:
            self._count(document, span, _how_wrong(span, accepted))

    def figures(self, label: str | None = None) -> dict[str, Any]:
        """Precision, recall, F1 and their counts, with the false positives told apart."""
        kinds: Counter[str] = Counter()
        for (own, kind), count in self.counts.items():
            kinds[kind] += count if label in (None, own) else 0
        wrong = {kind: kinds[kind] for kind in _WRONG}
        return Counts(kinds["found"], sum(wrong.values()), kinds["missed"]).as_json() | wrong

    def labels(self) -> list[str]:
        return sorted({label for label, _ in self.counts})

    def _count(self, document: str, span: Span, kind: str) -> None:
        self.counts[span.label, kind] += 1
        if kind != "found":
            self.errors.add((document, span))


def outcome_of(
    reference: Mapping[str, Sequence[GoldSpan]], predicted: Mapping[str, Iterable[Span]]
) -> Outcome:
    outcome = Outcome()
    for document, expected in reference.items():
        outcome.add(document, expected, set(predicted[document]))
    return outcome


def mcnemar(one: Outcome, other: Outcome) -> dict[str, Any]:
    """The exact, two-sided test of McNemar (1947), on the spans that just one side gets right."""
    wins, losses = len(other.errors - one.errors), len(one.errors - other.errors)
    p = min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5))) if wins + losses else None
    return {"wins": wins, "losses": losses, "p": p}


def _how_wrong(span: Span, accepted: Iterable[Span]) -> str:
    met = [each for each in accepted if each.start < span.end and span.start < each.end]
    if any((each.start, each.end) == (span.start, span.end) for each in met):
        return "mislabelled"
    return "partial" if met else "spurious"
