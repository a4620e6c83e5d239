import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.spans.annotators.accuracy import (
    accuracy_of,
    is_clearly_below,
    suggest_minimum,
)

SHARE = st.floats(0, 1)


@given(st.integers(0, 50), st.integers(0, 2), SHARE)
def test_a_slip_or_two_excludes_nobody(right, slips, minimum):
    assert not is_clearly_below([1] * right + [0] * slips, minimum)


@given(st.lists(SHARE, max_size=30), SHARE)
def test_only_someone_whose_whole_range_is_under_the_minimum_is_excluded(scores, minimum):
    accuracy = accuracy_of(scores)
    assert accuracy.low <= accuracy.high
    if is_clearly_below(scores, minimum):
        assert accuracy.high <= minimum + 1e-9
        assert accuracy.mean < minimum


def test_the_same_mean_excludes_only_with_enough_evidence():
    assert not is_clearly_below([0.6] * 7, 0.75)
    assert is_clearly_below([0.6] * 30, 0.75)
    assert accuracy_of([]).mean is None


def test_the_suggestion_follows_the_typical_annotator():
    crowd = {1: [0.9] * 3, 2: [0.8] * 3, 3: [0] * 3, 4: [0]}
    assert suggest_minimum(crowd) == pytest.approx(0.45)
    assert suggest_minimum({1: [0.9] * 3}) is None
