from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.spans.learning.splitting import (
    SPLITS,
    joined_groups,
    shot_ranks,
    split_groups,
    target_sizes,
)

SHARES = (64, 16, 20)
seeds = st.integers(0, 1000)
names = st.integers(0, 60).map(str)
groupings = st.dictionaries(names, st.integers(0, 25), min_size=1)


def singles(count):
    return [[f"d{number}"] for number in range(count)]


@given(groupings, groupings, seeds)
def test_ids_that_share_any_value_share_a_split(copies, vendors, seed):
    splits = split_groups(joined_groups(copies, vendors), SHARES, seed, {}).splits
    assert splits.keys() == copies.keys() | vendors.keys()
    for grouping in (copies, vendors):
        placed = {(value, splits[name]) for name, value in grouping.items()}
        assert len(placed) == len(set(grouping.values()))


@given(groupings, seeds, st.randoms())
def test_the_order_of_the_input_plays_no_part(grouping, seed, chance):
    shuffled = dict(chance.sample(list(grouping.items()), len(grouping)))
    one, other = (
        split_groups(joined_groups(given)[::step], SHARES, seed, {})
        for given, step in [(grouping, 1), (shuffled, -1)]
    )
    assert one == other


@given(st.integers(1, 200), st.sampled_from([SHARES, (80, 0, 20), (0, 0, 100)]), seeds)
def test_without_groups_each_split_is_within_one_of_its_share(count, shares, seed):
    sizes = Counter(split_groups(singles(count), shares, seed, {}).splits.values())
    assert [sizes[split] for split in SPLITS] == target_sizes(count, shares)
    for split, share in zip(SPLITS, shares, strict=True):
        assert abs(sizes[split] - count * share / 100) < 1


@given(st.integers(1, 60), st.integers(0, 60), seeds, seeds)
def test_a_later_split_moves_nothing(count, more, seed, later_seed):
    first = split_groups(singles(count), SHARES, seed, {}).splits
    later = split_groups(singles(count + more), SHARES, later_seed, first)
    assert later.splits.items() >= first.items()
    assert later.conflicts == 0


@given(groupings, st.dictionaries(names, st.sampled_from(SPLITS)), st.sets(names), seeds)
def test_nothing_like_what_was_learnt_from_moves_towards_test(grouping, earlier, absent, seed):
    groups = joined_groups(grouping)
    splits = split_groups(groups, SHARES, seed, earlier, absent).splits
    assert splits.keys() == grouping.keys() - absent
    for group in groups:
        now = [SPLITS.index(splits[name]) for name in group if name in splits]
        before = [SPLITS.index(earlier[name]) for name in group if name in earlier]
        assert max(now, default=0) <= min(before, default=len(SPLITS))


def test_each_document_is_as_likely_as_any_to_be_in_test():
    draws = [split_groups(singles(25), SHARES, seed, {}).splits for seed in range(400)]
    in_test = Counter(name for splits in draws for name in splits if splits[name] == "test")
    assert len(in_test) == 25
    assert all(50 < times < 110 for times in in_test.values())  # 80, give or take 8


@given(st.sets(names), st.sets(names), seeds)
def test_few_shot_order_survives_more_documents(some, more, seed):
    ranks, later = shot_ranks(some, seed), shot_ranks(some | more, seed)
    assert sorted(ranks.values()) == list(range(len(some)))
    assert sorted(some, key=ranks.get) == sorted(some, key=later.get)
