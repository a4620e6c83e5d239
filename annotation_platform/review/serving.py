"""All that an expert needs to review one listing, and handing the review in."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.core import signing
from django.db import transaction

from annotation_platform.consensus.models import Consensus
from annotation_platform.corpus.models import Listing
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import User
from annotation_platform.review import leases
from annotation_platform.review.default_consensus import strongest_first
from annotation_platform.review.models import Review
from annotation_platform.review.queue import confidences, counted_spans
from annotation_platform.review.reviews import save_review
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.gold import GoldSpan, gold_to_json
from annotation_platform.spans.reviewing.doubts import suggestions
from annotation_platform.spans.span import spans_from_json


@dataclass(frozen=True)
class ReviewItem:
    """What an expert sees.

    `proposal` is the consensus as shown, signed: it may change meanwhile.
    """

    listing: Listing
    review: Review | None
    spans: list[dict[str, Any]]
    suggestions: list[dict[str, Any]]
    answers: int
    simulated: bool
    proposal: str
    held_by: User | None


def open_for_review(listing: Listing, reviewer: User, consensus: Consensus | None) -> ReviewItem:
    """Open and lease a listing. One that another expert holds opens too, and `held_by` says who."""
    if listing.drop_reason:
        raise Refusal("This listing was dropped by cleaning. Restore it first.")
    holders = leases.hold(listing.project, reviewer, [listing.pk])
    listing.refresh_from_db(fields=["text", "title"])  # the lease has now frozen them
    return review_item(listing, consensus, holders.get(listing.pk))


def review_item(
    listing: Listing, consensus: Consensus | None, held_by: User | None = None
) -> ReviewItem:
    """Gather what an expert sees. If `consensus` lacks the listing, the strongest other is used."""
    project = listing.project
    results = listing.consensus_results.select_related("consensus")
    result = results.filter(consensus=consensus).first()
    if not result and (others := strongest_first(project.consensuses.filter(results__in=results))):
        result = results.filter(consensus=others[0]).first()
    batches = project.batches.all()
    if result:
        batches = batches.filter(consensus_sources__consensus=result.consensus)
    by_id = batches.in_bulk()
    answers = counted_spans(by_id, [listing.pk])[listing.pk]
    simulated = [pk for pk, batch in by_id.items() if batch.is_simulated]
    proposed = confidences(result.spans) if result else {}
    filled = gold_to_json(_proposed_gold(result.spans if result else []))
    review = listing.reviews.filter(current=True).select_related("reviewer").first()
    shown = {"proposed": result.spans, "method": result.consensus.method} if result else {}
    return ReviewItem(
        listing=listing,
        review=review,
        spans=review.spans if review else filled,
        suggestions=[
            {**span._asdict(), "votes": votes, "confidence": confidence}
            for span, votes, confidence in suggestions(proposed, answers)
        ],
        answers=len(answers),
        simulated=listing.answers.filter(batch__in=simulated).exists(),
        proposal=_signer(listing).sign_object(shown, compress=True),
        held_by=held_by,
    )


@transaction.atomic
def hand_in(listing: Listing, reviewer: User, *, proposal: str = "", **review: Any) -> Review:
    """Save the review, whose arguments are those of `save_review`, and end the lease."""
    try:
        shown = _signer(listing).unsign_object(proposal) if proposal else {}
    except signing.BadSignature:
        raise InputError("the proposal is not one that came with this listing") from None
    saved = save_review(listing, reviewer, **shown, **review)
    leases.release(listing, reviewer)
    return saved


def _proposed_gold(stored: list[dict[str, Any]]) -> Iterator[GoldSpan]:
    """With the alternatives that a verify batch found valid."""
    for span, item in zip(spans_from_json(stored), stored, strict=True):
        yield GoldSpan(span, spans_from_json(item.get("alternatives", ())))


def _signer(listing: Listing) -> signing.Signer:
    return signing.Signer(salt=f"proposal for listing {listing.pk}")
