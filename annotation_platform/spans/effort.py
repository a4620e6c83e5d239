"""How much an expert changed a consensus (Bogensperger 2021, table 3.2)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotation_platform.spans.dataset import Document
from annotation_platform.spans.gold import GoldSpan, grade
from annotation_platform.spans.scores import Counts, Scores, score
from annotation_platform.spans.span import Spans

Comparisons = Mapping[int, tuple[Spans, Spans]]
"""By listing: the expert's spans, and the spans that are compared with them."""


@dataclass(frozen=True, slots=True)
class Effort:
    """What was added is a share of the final spans; what was deleted, of the proposed ones.

    A span that was altered, or a character that got another label, counts as both.
    """

    reviews: int
    character: Counts
    span: Counts

    @property
    def characters_added(self) -> float | None:
        return _share(self.character.fn, self.character.tp)

    @property
    def characters_deleted(self) -> float | None:
        return _share(self.character.fp, self.character.tp)

    @property
    def spans_added(self) -> float | None:
        return _share(self.span.fn, self.span.tp)

    @property
    def spans_deleted(self) -> float | None:
        return _share(self.span.fp, self.span.tp)


def pooled_scores(comparisons: Comparisons) -> Scores:
    final = {str(key): spans for key, (spans, _) in comparisons.items()}
    compared = {str(key): spans for key, (_, spans) in comparisons.items()}
    return score({key: Document(key, "") for key in final}, final, compared)


def measure_effort(comparisons: Comparisons) -> Effort:
    scores = pooled_scores(comparisons)
    return Effort(len(comparisons), scores.character, scores.span)


def effort_by_label(comparisons: Comparisons) -> dict[str, Effort]:
    """A label's reviews are those that have it, before or after."""
    used = [{span.label for span in (*final, *given)} for final, given in comparisons.values()]
    return {
        label: Effort(sum(label in labels for labels in used), counts["character"], counts["span"])
        for label, counts in pooled_scores(comparisons).labels.items()
    }


def closest_version(given: Spans, final: Sequence[GoldSpan]) -> Spans:
    """Of all that the expert accepts, what is most like the given spans."""
    if any(item.alternatives or item.optional for item in final):
        return grade(given, final).closest
    return tuple(item.span for item in final)


def _share(changed: int, kept: int) -> float | None:
    return changed / (changed + kept) if changed + kept else None
