"""Which listings a recipe takes, with which spans, in which split, and on which answers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef, Q

from annotation_platform.consensus.models import Consensus
from annotation_platform.corpus.models import Listing
from annotation_platform.crowd.annotators.identities import machine_ids
from annotation_platform.crowd.models import Answer, Batch
from annotation_platform.db.chunks import chunks
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Project
from annotation_platform.releases.models import Release, ReleaseListing
from annotation_platform.releases.recipe import Recipe
from annotation_platform.releases.refitting import Result, needs_refitting, refitted_results
from annotation_platform.releases.splits import Placement, Splitter
from annotation_platform.review.expert_spans import expert_listings
from annotation_platform.review.reviews import current_reviews

# The demo's crowd works in an ordinary batch, and is known by its identities.
SIMULATED = Q(batch__mode__in=Batch.SIMULATED_MODES) | Q(annotator__identity__source="simulated")
_USABLE = Q(listing__drop_reason="", listing__holds_contacts=False)


@dataclass
class BatchPart:
    """What one batch gave to a release."""

    answer_ids: list[int] = field(default_factory=list)
    annotators: set[int] = field(default_factory=set)
    simulated: int = 0
    by_machine: Counter[int] = field(default_factory=Counter)
    """How many answers each annotator gave that is a machine."""


@dataclass(frozen=True)
class Gathered:
    entries: dict[int, ReleaseListing]
    """By listing. Not yet saved."""
    placement: Placement
    consensus: Consensus | None
    refitted: bool
    below_confidence: int
    with_contacts: int
    batches: dict[int, BatchPart]


def current_consensus(project: Project, recipe: Recipe) -> Consensus | None:
    if recipe.consensus is None:
        return None
    rows = project.consensuses.prefetch_related("sources__batch")
    if (consensus := rows.filter(pk=recipe.consensus).first()) is None:
        raise Refusal("This project has no such consensus. Was it deleted?")
    if consensus.is_behind_its_answers:
        raise Refusal(
            f"The consensus “{consensus}” is behind its answers. Let it catch up and try again; "
            "if answers keep coming, pause the batch first."
        )
    return consensus


def gather(release: Release, recipe: Recipe) -> Gathered:
    project = release.project
    consensus = current_consensus(project, recipe)
    revisions = _revisions(consensus)
    reviewed = {entry.listing_id: entry for entry in _reviewed(release)}
    entries, below = _with_results(release, recipe, reviewed, _stored_results(consensus))
    if refitted := consensus is not None and needs_refitting(consensus):
        # The stored results show roughly what will be taken, and so how large each group is.
        experts, offered = expert_listings(project), entries.keys() | below
        splitter = Splitter(release, recipe, offered | experts)
        in_train = splitter.settle(experts, expecting=entries)
        entries.clear()  # The fit needs the memory.
        results = (row for row in refitted_results(consensus, in_train) if row[0] in offered)
        entries, below = _with_results(release, recipe, reviewed, results)
    else:
        splitter = Splitter(release, recipe, entries)
    with_contacts = _count_with_contacts(project, consensus)
    if not entries:
        aside = f" That leaves aside {with_contacts:,} that hold contacts." if with_contacts else ""
        raise Refusal(f"No listing is reviewed, or has a consensus of that confidence.{aside}")
    parts = _attach_answers(project, entries, set(revisions))
    if _revisions(current_consensus(project, recipe)) != revisions:
        raise Refusal("The consensus changed while it was read. Pause the batch and try again.")
    simulated = project.batches.filter(pk__in=[pk for pk in parts if parts[pk].simulated]).first()
    if simulated and not recipe.allow_simulated:
        raise Refusal(
            f"The answers of “{simulated}” are simulated. Allow simulated answers to release them "
            "all the same; the release will say so."
        )
    placement = splitter.place(entries)
    return Gathered(entries, placement, consensus, refitted, len(below), with_contacts, parts)


def listings_by_id(ids: Iterable[int]) -> Iterator[Listing]:
    """Yield the listings in the order given, with one chunk in memory at a time."""
    for chunk in chunks(ids):
        found = Listing.objects.in_bulk(chunk)
        yield from (found[pk] for pk in chunk)


def _reviewed(release: Release) -> Iterator[ReleaseListing]:
    reviews = current_reviews(release.project).filter(_USABLE)
    for pk, listing_id, spans in reviews.values_list("pk", "listing_id", "spans").iterator():
        sure = [span | {"confidence": None} for span in spans]
        yield ReleaseListing(release=release, listing_id=listing_id, spans=sure, review_id=pk)


def _count_with_contacts(project: Project, consensus: Consensus | None) -> int:
    labelled = Q(pk__in=current_reviews(project).values("listing"))
    if consensus is not None:
        labelled |= Q(pk__in=consensus.results.values("listing"))
    return project.listings.filter(labelled, holds_contacts=True, drop_reason="").count()


def _revisions(consensus: Consensus | None) -> dict[int, int]:
    return {row.batch_id: row.revision for row in consensus.sources.all()} if consensus else {}


def _stored_results(consensus: Consensus | None) -> Iterator[Result]:
    if consensus is not None:
        results = consensus.results.filter(_USABLE)
        yield from results.values_list("listing", "spans", "confidence").iterator()


def _with_results(
    release: Release,
    recipe: Recipe,
    reviewed: Mapping[int, ReleaseListing],
    results: Iterable[Result],
) -> tuple[dict[int, ReleaseListing], set[int]]:
    """The reviewed entries and those that are sure enough; and the listings that are not.

    An unknown confidence is sure enough only where the recipe asks for none at all.
    """
    entries, below = dict(reviewed), set()
    for pk, spans, confidence in results:
        if pk in reviewed:
            continue
        if (confidence or 0) >= recipe.min_confidence:
            plain = [{"alternatives": [], "optional": False} | span for span in spans]
            entries[pk] = ReleaseListing(
                release=release, listing_id=pk, spans=plain, confidence=confidence
            )
        else:
            below.add(pk)
    return entries, below


def _attach_answers(
    project: Project, entries: Mapping[int, ReleaseListing], consensus_batches: set[int]
) -> dict[int, BatchPart]:
    """A consensus stands on the answers of its own batches, and a review on those of every batch.

    People's answers to a reviewed listing displace those of a rehearsal; a machine's do not.
    """
    parts: dict[int, BatchPart] = defaultdict(BatchPart)
    answers = Answer.objects.counted().filter(batch__project=project)
    simulated = set(answers.filter(SIMULATED).values_list("pk", flat=True))
    displaced = Q(
        Exists(Answer.objects.real().human().counted().filter(listing=OuterRef("listing"))),
        ~Q(batch__in=consensus_batches),
        batch__mode__in=Batch.SIMULATED_MODES,
    )
    machines = machine_ids(project)
    for each in entries.values():
        each.model_labelled = each.review_id is None  # until a person's answer is found
    rows = answers.exclude(displaced).values_list("pk", "listing", "batch", "annotator")
    for pk, listing, batch, annotator in rows.iterator():
        if (entry := entries.get(listing)) and (entry.review_id or batch in consensus_batches):
            entry.answer_ids.append(pk)
            entry.model_labelled &= annotator in machines
            parts[batch].answer_ids.append(pk)
            parts[batch].annotators.add(annotator)
            parts[batch].simulated += pk in simulated
            if annotator in machines:
                parts[batch].by_machine[annotator] += 1
    return dict(parts)
