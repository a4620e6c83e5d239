"""Putting each listing of a new release in train, dev or test."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from annotation_platform.projects.errors import Refusal
from annotation_platform.releases.gathering import listings_by_id
from annotation_platform.releases.models import Release, ReleaseListing
from annotation_platform.releases.recipe import Recipe
from annotation_platform.spans.cleaning.near_duplicates import NearDuplicates
from annotation_platform.spans.splitting import SIDES, joined_groups, shot_ranks, split_groups

SIMILARITY = 0.8
_NOTABLE_POINTS = 5


@dataclass(frozen=True)
class Placement:
    follows: list[Release]
    groups: int
    largest_group: int
    warnings: list[str]


def place(release: Release, recipe: Recipe, entries: Mapping[int, ReleaseListing]) -> Placement:
    """Sets the `split` and `shot_rank` of each entry."""
    follows = _binding_releases(release) if recipe.keep_sides else []
    before: dict[int, str] = {}
    for earlier in follows:
        before.update(earlier.entries.values_list("listing_id", "split"))
    # A listing that was released before and is not now still draws its copies to its side.
    names = {
        pk: name
        for pk, name in release.project.listings.values_list("pk", "external_id").iterator()
        if pk in entries or pk in before
    }
    groups = _groups(names, recipe.group_by)
    absent = {names[pk] for pk in before.keys() - entries.keys()}
    earlier_sides = {names[pk]: side for pk, side in before.items()}
    sides, conflicts = split_groups(groups, recipe.shares, recipe.seed, earlier_sides, absent)
    ranks = shot_ranks((name for name, side in sides.items() if side == "train"), recipe.seed)
    for pk, entry in entries.items():
        entry.split, entry.shot_rank = sides[names[pk]], ranks.get(names[pk])
    warnings = list(_uneven(Counter(sides.values()), recipe))
    if conflicts:
        moved = sum(earlier_sides.get(name, side) != side for name, side in sides.items())
        warnings.append(
            f"Groups that earlier releases had on different sides: {conflicts:,}. Each went to "
            f"its side nearest to train, which keeps test clean. Listings moved: {moved:,}."
        )
    if not recipe.keep_sides and release.project.releases.whole().exists():
        warnings.append(
            "The split was drawn afresh, so test may hold listings that were in an earlier "
            "release's train."
        )
    sizes = [size for group in groups if (size := sum(name in sides for name in group))]
    return Placement(follows, len(sizes), max(sizes), warnings)


def _binding_releases(release: Release) -> list[Release]:
    """Oldest first, from the last fresh split on. A withdrawn one may have been trained on too."""
    binding = []
    for earlier in release.project.releases.whole().only("name", "checksum", "recipe", "project"):
        binding.append(earlier)
        if not earlier.recipe["keep_sides"]:
            break
    return binding[::-1]


def _groups(names: Mapping[int, str], column: str) -> list[list[str]]:
    # The order of the texts can sway the search for copies, so it must not be the database's.
    ordered = sorted(names, key=names.__getitem__)
    copies, values = NearDuplicates(), {}
    for listing in listings_by_id(ordered):
        copies.add(listing.text)
        value = listing.metadata.get(column) if column else None
        if value is not None and (plain := str(value).strip().casefold()):
            values[listing.external_id] = plain
    if column and not values:
        raise Refusal(f"None of these listings has a value in the column “{column}”.")
    alike = {names[pk]: first for pk, first in zip(ordered, copies.groups(SIMILARITY), strict=True)}
    return joined_groups(alike, values)


def _uneven(sizes: Counter[str], recipe: Recipe) -> Iterator[str]:
    for side, wanted in zip(SIDES, recipe.shares, strict=True):
        got = 100 * sizes[side] / sizes.total()
        if abs(got - wanted) > _NOTABLE_POINTS or (wanted and not got):
            yield (
                f"The {side} split has {got:.0f}% of the listings, not {wanted}%: there are too "
                "few, or large groups and earlier releases left no choice."
            )
