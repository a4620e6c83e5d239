"""Which listings and gold go into one HIT, whose question holds only so many bytes."""

from collections import deque
from collections.abc import Callable, Iterable

from annotation_platform.corpus.models import Listing
from annotation_platform.crowd.gold.supply import usable_gold
from annotation_platform.crowd.models import Batch
from annotation_platform.guidelines.models import GoldQuestion
from annotation_platform.marketplaces.mturk.questions import Questions


def gold_supply(questions: Questions) -> list[GoldQuestion]:
    gold = usable_gold(questions.batch).select_related("listing")
    return [each for each in gold if questions.size_of(each.listing) <= questions.room]


def gold_places(batch: Batch, number: int) -> int:
    """The gold questions for a HIT, rounded down over the batch to stay within the estimate."""
    each = batch.listings_per_hit * batch.gold_share
    return int(round((number + 1) * each, 6)) - int(round(number * each, 6))


def fitting(gold: Iterable[GoldQuestion], questions: Questions, room: float) -> list[GoldQuestion]:
    kept = []
    for question in gold:
        if (size := questions.size_of(question.listing)) <= room:
            kept.append(question)
            room -= size
    return kept


def pack(
    questions: Questions,
    queue: deque[int],
    size_of: Callable[[int], int],
    gold: list[GoldQuestion],
    too_large: list[int],
) -> tuple[list[int], list[GoldQuestion]]:
    """Take from a queue of listing ids what fits. Gold gives way to the first listing only."""
    listing_ids: list[int] = []
    room, most = questions.room, questions.batch.listings_per_hit
    while queue and len(listing_ids) + len(gold) < most:
        size = size_of(queue[0])
        if size > questions.room:
            too_large.append(queue.popleft())
            continue
        if not listing_ids:
            gold = fitting(gold, questions, room - size)
            room -= sum(questions.size_of(question.listing) for question in gold)
        if size > room:
            break
        room -= size
        listing_ids.append(queue.popleft())
    return listing_ids, gold if listing_ids or len(gold) == most else []


def hits_needed(questions: Questions) -> int:
    """How many HITs the batch's listings need. Gold is random, so the largest is assumed."""
    batch = questions.batch
    entries = batch.entries.select_related("listing").iterator()
    sizes = {row.pk: size for row, size in questions.sizes(entry.listing for entry in entries)}
    supply = sorted(gold_supply(questions), key=lambda each: -questions.size_of(each.listing))
    queue, hits = deque(sizes), 0
    while queue:
        pack(questions, queue, sizes.__getitem__, supply[: gold_places(batch, hits)], [])
        hits += 1
    return hits


def too_large_message(listing: Listing, questions: Questions) -> str:
    return (
        f"Listing {listing.external_id} is too large for a HIT: it takes "
        f"{questions.size_of(listing):,} bytes, and the editor and guideline leave "
        f"{max(questions.room, 0):,}."
    )
