"""A seeded split into train, dev and test that keeps groups of documents on one side.

Chance comes from SHA-256 of the seed and a document's id, so a split is the same on every machine
and in whatever order the documents come.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

SIDES = ("train", "dev", "test")
"""From the side that a model sees most of to the one that it must never see."""


class Split(NamedTuple):
    sides: dict[str, str]
    conflicts: int
    """Groups whose documents were on different sides before."""


def joined_groups(*groupings: Mapping[str, Hashable]) -> list[list[str]]:
    """Each grouping gives some ids a value. Ids that share one, in any of them, end up together."""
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
) -> Split:
    """`earlier` holds the sides to keep. `absent` ids get no side, yet their group follows them.

    Where the earlier sides of a group differ, all of it goes to the one nearest to train: so
    nothing that a model may have learnt from ever enters test.
    """
    sides: dict[str, str] = {}
    free, conflicts = [], 0
    for group in groups:
        if not (members := [name for name in group if name not in absent]):
            continue
        if before := {earlier[name] for name in group if name in earlier}:
            sides |= dict.fromkeys(members, min(before, key=SIDES.index))
            conflicts += len(before) > 1
        else:
            free.append(members)
    taken = Counter(sides.values())
    sizes = target_sizes(len(sides) + sum(map(len, free)), shares)
    room = {side: size - taken[side] for side, size in zip(SIDES, sizes, strict=True)}
    # The largest go first, which leaves the small ones to even out the sizes.
    for members in sorted(free, key=lambda group: (-len(group), _draw(seed, "turn", min(group)))):
        side = _choose_side(room, len(members), _draw(seed, "side", min(members)))
        room[side] -= len(members)
        sides |= dict.fromkeys(members, side)
    return Split(sides, conflicts)


def target_sizes(total: int, shares: Sequence[int]) -> list[int]:
    """Whole numbers in proportion that add up to `total`, by the largest remainder."""
    exact = [divmod(total * share, sum(shares)) for share in shares]
    sizes = [whole for whole, _ in exact]
    for place in sorted(range(len(exact)), key=lambda i: -exact[i][1])[: total - sum(sizes)]:
        sizes[place] += 1
    return sizes


def shot_ranks(names: Iterable[str], seed: int) -> dict[str, int]:
    """The few-shot subset of n holds the ranks under n, so each lies within the next."""
    shuffled = sorted(names, key=lambda name: _draw(seed, "shot", name))
    return {name: rank for rank, name in enumerate(shuffled)}


def _choose_side(room: Mapping[str, int], size: int, draw: int) -> str:
    """Among the sides where it fits, by lot in proportion to their room; else the roomiest."""
    fitting = {side: left for side, left in room.items() if left >= size}
    lot = draw % max(sum(fitting.values()), 1)
    for side, left in fitting.items():
        if lot < left:
            return side
        lot -= left
    return max(room, key=room.__getitem__)


def _draw(seed: int, purpose: str, name: str) -> int:
    return int.from_bytes(sha256(f"{seed} {purpose} {name}".encode()).digest(), "big")
