"""How much an expert changed a consensus (Bogensperger 2021, table 3.2)."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from operator import itemgetter

from annotation_platform.spans.dataset import Document
from annotation_platform.spans.gold import GoldSpan, grade
from annotation_platform.spans.measures.scores import Counts, Scores, score
from annotation_platform.spans.span import Spans

Comparisons = Mapping[int, tuple[Spans, Spans]]
"""By listing: the expert's spans, and the spans that are compared with them."""
Changes = Mapping[str, Sequence[int]]
"""Of one review, by label: the `Counts` of its characters, then those of its spans."""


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


def count_changes(final: Spans, proposed: Spans) -> Changes:
    labels = pooled_scores({0: (final, proposed)}).labels
    return {
        label: [*astuple(counts["character"]), *astuple(counts["span"])]
        for label, counts in labels.items()
    }


def measure_effort(reviews: Collection[Changes]) -> Effort:
    return _effort(len(reviews), [counts for changes in reviews for counts in changes.values()])


def effort_by_label(reviews: Iterable[Changes]) -> dict[str, Effort]:
    """The effort for each label, over the reviews that have that label before or after."""
    by_label = defaultdict(list)
    for changes in reviews:
        for label, counts in changes.items():
            by_label[label].append(counts)
    return {label: _effort(len(rows), rows) for label, rows in sorted(by_label.items())}


def closest_version(given: Spans, final: Sequence[GoldSpan]) -> Spans:
    """Of all that the expert accepts, what is most like the given spans."""
    if any(item.alternatives or item.optional for item in final):
        return grade(given, final).closest
    return tuple(item.span for item in final)


def _effort(reviews: int, rows: Sequence[Sequence[int]]) -> Effort:
    sums = [sum(map(itemgetter(column), rows)) for column in range(6)]
    return Effort(reviews, Counts(*sums[:3]), Counts(*sums[3:]))


def _share(changed: int, kept: int) -> float | None:
    return changed / (changed + kept) if changed + kept else None
