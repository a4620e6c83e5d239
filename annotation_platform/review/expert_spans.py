"""The spans that experts have given, for the methods that learn from them."""

from collections.abc import Iterable

from annotation_platform.corpus.models import Listing
from annotation_platform.crowd.models import Annotator, Answer
from annotation_platform.projects.models import Project
from annotation_platform.review.reviews import current_reviews
from annotation_platform.spans.dataset import Dataset, Document
from annotation_platform.spans.gold import gold_from_json
from annotation_platform.spans.span import Spans


def expert_listings(project: Project) -> set[int]:
    """The ids of the listings that are reviewed or gold."""
    gold = project.gold_questions.filter(active=True).values_list("listing", flat=True)
    return {*gold, *current_reviews(project).values_list("listing", flat=True)}


def is_model_labelled(listing: Listing, answers: Iterable[Answer]) -> bool:
    """Whether machines gave all of these answers that count, and no expert gave it spans."""
    real = (each for each in answers if not each.batch.is_simulated)
    kinds = {each.annotator.kind for each in real if not each.not_counted_because}
    return kinds == {Annotator.Kind.MACHINE} and not (
        listing.reviews.filter(current=True).exists()
        or listing.project.gold_questions.filter(listing=listing, active=True).exists()
    )


def expert_spans(
    project: Project, dataset: Dataset, only: set[int] | None = None
) -> dict[str, Spans]:
    """The gold, and the reviews of the data set's listings; with `only`, of those listings alone.

    Gold listings join `dataset`, since their text teaches even where no answer counts.
    """
    stored = {}
    gold = project.gold_questions.filter(active=True)
    for pk, text, spans in gold.values_list("listing", "listing__text", "spans"):
        if only is None or pk in only:
            dataset.documents.setdefault(str(pk), Document(str(pk), text))
            stored[str(pk)] = spans
    for pk, spans in current_reviews(project).values_list("listing", "spans").iterator():
        if str(pk) in dataset.documents and (only is None or pk in only):
            stored.setdefault(str(pk), spans)
    return {key: tuple(each.span for each in gold_from_json(own)) for key, own in stored.items()}
