"""A seeded split into train, dev and test that keeps groups of documents together.

Chance comes from SHA-256 of the seed and a document's id, so a split is the same on every machine
and in whatever order the documents come.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

SPLITS = ("train", "dev", "test")
"""From the split that a model sees most of to the one that it must never see."""


class Partition(NamedTuple):
    splits: dict[str, str]
    conflicts: int
    """Groups whose documents were in different splits before."""


def joined_groups(*groupings: Mapping[str, Hashable]) -> list[list[str]]:
    """Join ids into groups. Ids that share a value in any of the groupings end up together."""
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while parents.setdefault(name, name) != name:
            parents[name] = parents[parents[name]]
            name = parents[name]
        return name

    for grouping in groupings:
        first: dict[Hashable, str] = {}
        for name, value in grouping.items():
            parents[root(name)] = root(first.setdefault(value, name))
    groups = defaultdict(list)
    for name in sorted(parents):
        groups[root(name)].append(name)
    return list(groups.values())


def split_groups(
    groups: Iterable[Sequence[str]],
    shares: Sequence[int],
    seed: int,
    earlier: Mapping[str, str],
    absent: Collection[str] = (),
) -> Partition:
    """Split the groups, keeping `earlier` splits. `absent` ids get none, but still bind groups.

    Where the earlier splits of a group differ, all of it goes to the one nearest to train: so
    nothing that a model may have learnt from ever enters test.
    """
    splits: dict[str, str] = {}
    free, conflicts = [], 0
    for group in groups:
        if not (members := [name for name in group if name not in absent]):
            continue
        if before := {earlier[name] for name in group if name in earlier}:
            splits |= dict.fromkeys(members, min(before, key=SPLITS.index))
            conflicts += len(before) > 1
        else:
            free.append(members)
    taken = Counter(splits.values())
    sizes = target_sizes(len(splits) + sum(map(len, free)), shares)
    room = {split: size - taken[split] for split, size in zip(SPLITS, sizes, strict=True)}
    # The largest go first, which leaves the small ones to even out the sizes.
    for members in sorted(free, key=lambda group: (-len(group), _draw(seed, "turn", min(group)))):
        split = _choose_split(room, len(members), _draw(seed, "side", min(members)))
        room[split] -= len(members)
        splits |= dict.fromkeys(members, split)
    return Partition(splits, conflicts)


def target_sizes(total: int, shares: Sequence[int]) -> list[int]:
    """Whole numbers in proportion that add up to `total`, by the largest remainder."""
    exact = [divmod(total * share, sum(shares)) for share in shares]
    sizes = [whole for whole, _ in exact]
    for place in sorted(range(len(exact)), key=lambda i: -exact[i][1])[: total - sum(sizes)]:
        sizes[place] += 1
    return sizes


def shot_ranks(names: Iterable[str], seed: int) -> dict[str, int]:
    """Rank the names. The few-shot subset of n has the ranks under n, so each lies in the next."""
    shuffled = sorted(names, key=lambda name: _draw(seed, "shot", name))
    return {name: rank for rank, name in enumerate(shuffled)}


def _choose_split(room: Mapping[str, int], size: int, draw: int) -> str:
    """Draw a split that the group fits in, weighted by its room. Else take the roomiest."""
    fitting = {split: left for split, left in room.items() if left >= size}
    position = draw % max(sum(fitting.values()), 1)
    for split, left in fitting.items():
        if position < left:
            return split
        position -= left
    return max(room, key=room.__getitem__)


def _draw(seed: int, purpose: str, name: str) -> int:
    return int.from_bytes(sha256(f"{seed} {purpose} {name}".encode()).digest(), "big")
